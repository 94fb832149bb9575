#include "history/history.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "records/result_csv.h"
#include "records/stored_json.h"
#include "records/timestamp.h"
#include "support/error.h"

namespace kb {

static void to_json(nlohmann::json& json, Verdict verdict) { json = name_of(verdict); }
static void from_json(const nlohmann::json& json, Verdict& verdict) {
  verdict = find_verdict(json.get<std::string>()).value_or(Verdict::inconclusive);
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Estimate, value, error, freedom)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Judgement, baseline, threshold_percent, verdict,
                                                change, evidence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunRecord::Code, spec, executable, libraries,
                                                files_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SuiteInputs, program_hash, problems_hash, defaulted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Replacement, run, successors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunRecord, code, inputs, replaced, slower_since,
                                                failing_since, judgements, unsupported, ok_rows)

namespace {

constexpr std::string_view kHistoryFile = "history.json";
constexpr std::string_view kRecordFile = "run.json";

std::vector<Path> result_files_of(const Path& path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return {path};
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".csv") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

RunRecord read_record(const Path& run_folder) {
  const Path path = run_folder / kRecordFile;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return {};
  RunRecord record;
  read_stored_json(path, [&](const nlohmann::json& json) { json.get_to(record); });
  return record;
}

}  // namespace

StoredRun read_run(const Path& path, std::vector<std::string>* notices) {
  StoredRun run{.name = path.stem(), .record = read_record(path)};
  for (const Path& file : result_files_of(path)) {
    run.files.push_back({file, read_results(file)});
    try {
      run.files.back().provenance = read_provenance(file);
    } catch (const Error& failure) {
      if (notices == nullptr) throw;
      notices->push_back(fmt::format("no provenance or roof: {}", failure.what()));
    }
  }
  return run;
}

std::vector<ResultRow> read_run_rows(const Path& path) {
  std::vector<ResultRow> rows;
  for (const Path& file : result_files_of(path)) {
    std::vector<ResultRow> more = read_results(file);
    if (rows.empty()) std::swap(rows, more);
    std::ranges::move(more, std::back_inserter(rows));
  }
  return rows;
}

RunRecord record_between(const Path& baseline, const Path& run) {
  const auto folder_of = [](const Path& path) {
    std::error_code ignored;
    const Path real = std::filesystem::canonical(path, ignored);
    return std::filesystem::is_directory(real, ignored) ? real : real.parent_path();
  };
  const Path old_folder = folder_of(baseline);
  const Path runs = folder_of(run).parent_path();
  if (old_folder.parent_path() != runs || !History::is_history(runs.parent_path())) return {};
  RunRecord record = read_record(folder_of(run));
  std::erase_if(record.judgements,
                [&](const auto& entry) { return entry.second.baseline != old_folder.filename(); });
  return record;
}

bool History::is_history(const Path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / kHistoryFile, ignored);
}

History::History(Path folder) : folder_(std::move(folder)) {
  if (!is_history(folder_)) return;
  read_stored_json(folder_ / kHistoryFile, [this](const nlohmann::json& json) {
    json.at("baseline_runs").get_to(baseline_runs_);
  });
}

std::vector<std::string> History::run_names() const {
  std::vector<std::string> names;
  std::error_code if_absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "runs", if_absent)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() && name.find('.') == std::string::npos) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

RunRecord History::record_of(const std::string& name) const {
  return read_record(run_folder(name));
}

RunRecord History::record_before(const std::string& name) const {
  const std::vector<std::string> names = run_names();
  const auto place = std::ranges::lower_bound(names, name);
  try {
    return place == names.begin() ? RunRecord() : record_of(place[-1]);
  } catch (const Error&) {
    return {};  // A damaged old run must not cost tonight's verdict. The report will name it.
  }
}

void History::set_baseline_runs(std::vector<std::string> names) {
  write_stored_json(folder_ / kHistoryFile, {{"baseline_runs", names}, {"changed", utc_now()}});
  baseline_runs_ = std::move(names);
}

void History::write_record(const Path& run_folder, const RunRecord& record) {
  write_stored_json(run_folder / kRecordFile, record);
}

}  // namespace kb
