#include "history/history_writer.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "history/kept_code.h"
#include "records/timestamp.h"
#include "support/error.h"
#include "support/hash.h"

namespace kb {
namespace {

namespace fs = std::filesystem;

Descriptor lock_history(const Path& folder) {
  make_directories(folder / "runs");
  Descriptor lock(folder / "lock", O_WRONLY | O_CREAT);
  if (!lock.try_lock()) throw Error("another sweep is still using {}", folder.string());
  return lock;
}

std::set<Path> entries_of(const Path& folder) {
  std::error_code if_absent;
  return {fs::directory_iterator(folder, if_absent), fs::directory_iterator()};
}

}  // namespace

HistoryWriter::HistoryWriter(const Path& folder) : lock_(lock_history(folder)), history_(folder) {
  if (!History::is_history(folder)) history_.set_baseline_runs({});
}

std::vector<Path> HistoryWriter::recover() {
  for (const Path& folder : entries_of(history_.folder() / "runs")) {
    if (folder.extension() != ".partial") continue;
    // Going on with it would mix two nights' code and conditions in one run.
    if (const std::optional<Path> place = abandon_run(folder)) recovered_.push_back(*place);
  }
  return recovered_;
}

Path HistoryWriter::begin_run() {
  // Names give the order of the runs, also after the clock has been set back.
  std::time_t time = std::time(nullptr);
  for (const std::string& name : history_.run_names()) {
    time = std::max(time, time_of_stamp(name) + 1);
  }
  for (;; ++time) {
    const std::string run = history_.run_folder(utc_stamp(time));
    if (fs::exists(run) || fs::exists(run + ".interrupted")) continue;
    make_directories(run + ".partial");
    return run + ".partial";
  }
}

std::string HistoryWriter::finish_run(const Path& folder, const RunRecord& record) {
  History::write_record(folder, record);
  fs::rename(folder, Path(folder).replace_extension());
  return folder.stem();
}

std::optional<Path> HistoryWriter::abandon_run(const Path& folder) {
  if (std::error_code not_empty; fs::remove(folder, not_empty)) return std::nullopt;
  const Path place = Path(folder).replace_extension(".interrupted");
  fs::rename(folder, place);
  return place;
}

void HistoryWriter::extend_baseline(const std::string& run) {
  std::vector<std::string> runs = history_.baseline_runs();
  runs.push_back(run);
  history_.set_baseline_runs(runs);
}

std::vector<std::string> HistoryWriter::keep_baseline_code() {
  std::set<std::string> changed;
  for (const std::string& run : history_.baseline_runs()) {
    for (const auto& [file, backends] : history_.record_of(run).code) {
      for (const auto& [label, code] : backends) {
        if (!keep_code(history_, code)) changed.insert(label);
      }
    }
  }
  return {changed.begin(), changed.end()};
}

void HistoryWriter::keep_only(size_t count) {
  const std::vector<std::string> names = history_.run_names();
  for (size_t i = 0; i + count < names.size(); ++i) {
    const Path run = history_.run_folder(names[i]);
    if (std::ranges::count(history_.baseline_runs(), names[i]) > 0) continue;
    if (!history_.record_of(names[i]).code.empty()) fs::remove_all(run);  // Only a sweep's own.
  }
  const std::string oldest = names.size() >= count ? names[names.size() - count] : "";
  for (const Path& run : entries_of(history_.folder() / "runs")) {
    const bool is_old = time_of_stamp(run.stem()) != 0 && run.stem().string() < oldest;
    if (is_old && run.extension() == ".interrupted" && std::ranges::count(recovered_, run) == 0) {
      fs::remove_all(run);
    }
  }
  delete_unused_code();
}

void HistoryWriter::delete_unused_code() {
  std::set<std::string> used;
  try {
    for (const std::string& run : history_.run_names()) {
      for (const auto& [file, backends] : history_.record_of(run).code) {
        for (const auto& [label, code] : backends) used.insert(code.files_hash);
      }
    }
  } catch (const Error&) {
    return;  // A damaged run, which the report names, may have had any of it.
  }
  for (const Path& copy : entries_of(history_.folder() / "code")) {
    // The history may share its folder with the user's own code/.
    const std::string name = copy.filename();
    if (is_hash(name) && !used.contains(name)) fs::remove_all(copy);
  }
}

}  // namespace kb
