#include "records/run_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "records/result_csv.h"
#include "records/timestamp.h"
#include "support/error.h"
#include "support/escape.h"
#include "support/text.h"

namespace kb {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResultsFolder = "results";
constexpr std::string_view kLatestLink = "latest.csv";

// A name that is taken moves the stamp on, so that names keep their pattern and their order.
Path claim_new_name(bool raw_accumulators) {
  make_directories(kResultsFolder);
  for (std::time_t time = std::time(nullptr);; ++time) {
    Path csv = fmt::format("{}/{}_gemm{}.csv", kResultsFolder, utc_stamp(time),
                           raw_accumulators ? "_raw_accumulators" : "");
    const Path partial = PartialFile::path_for(csv);
    const Descriptor claim(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (claim.get() < 0 && errno == EEXIST) continue;
    if (claim.get() < 0) throw Error("cannot write {}: {}", csv.string(), std::strerror(errno));
    if (!fs::exists(csv)) return csv;
    fs::remove(partial);
  }
}

Path writable_file(Path path) {
  std::error_code ignored;
  // Writing through latest.csv would replace an earlier run that the user did not name.
  if (fs::is_symlink(path, ignored) && path.filename() != kLatestLink) {
    path = fs::weakly_canonical(path.parent_path() / fs::read_symlink(path));
  }
  if (!path.has_filename() || fs::is_directory(path, ignored)) {
    throw Error("cannot write {}: it is a folder; name a file in it", path.string());
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    throw Error("cannot write {}: {}", path.string(), std::strerror(errno));
  }
  make_directories(path.parent_path());
  return path;
}

// The files that go beside the CSV were not named by the user, who may have others of those names.
void refuse_losses(const Path& csv, const std::vector<Path>& inputs) {
  for (const Path& rows : {csv, PartialFile::path_for(csv)}) {
    refuse_to_replace(rows, inputs);
    if (!is_provenance_place_taken(rows)) continue;
    throw Error(
        "writing {} would replace {}, which is not the provenance of a run; move it, or choose "
        "another name",
        csv.string(), provenance_path(rows).string());
  }
}

// Also for a run that began under a name of ours and was resumed with -o.
void link_as_latest(const Path& csv) {
  const Path link = csv.parent_path() / kLatestLink;
  const bool is_our_name = csv.parent_path().filename() == kResultsFolder &&
                           csv.filename().string().find("Z_gemm") == utc_stamp(0).size() - 1;
  std::error_code failure;  // Some file systems have no links; the results are safe regardless.
  if (!is_our_name || fs::is_regular_file(fs::symlink_status(link, failure))) return;
  const Path draft = csv.string() + ".link";
  fs::create_symlink(csv.filename(), draft, failure);
  fs::rename(draft, link, failure);
}

std::string resume_conflict(const Provenance& then, const Provenance& now) {
  if (std::string conflict = conflict_between(then, now); !conflict.empty()) return conflict;
  if (then.shard.part != now.shard.part) {
    return fmt::format("the shard ({} against {})", then.shard.part, now.shard.part);
  }
  for (auto [label, facts] : then.backends) {
    Provenance::Facts facts_now = now.backends.at(label);
    if (facts["code_hash"] != facts_now["code_hash"]) return "the code of " + label;
  }
  return {};
}

}  // namespace

RunOutput::RunOutput(const Request& request, const Provenance& provenance) {
  std::error_code ignored;
  const bool is_stdout = request.path == "-" || request.path == "/dev/stdout";
  const bool is_stream = is_stdout || fs::is_other(request.path, ignored);
  if (request.resume && (is_stream || request.path.empty())) {
    throw Error("--resume needs -o FILE, the file that the interrupted run was to write");
  }
  if (is_stream) {
    if (!is_stdout) path_ = request.path;
    stream_ = is_stdout ? Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))
                        : Descriptor(path_, O_WRONLY);
    write_all(stream_.get(), result_header(), is_stdout ? "to stdout" : path_);
    return;
  }

  path_ =
      request.path.empty() ? claim_new_name(request.raw_accumulators) : writable_file(request.path);
  refuse_losses(path_, request.inputs);
  PartialFile& partial = partial_.emplace(path_);
  if (request.resume && partial.has_rows()) {
    resume_from(partial.path(), provenance);
    // New rows cannot follow the header of another version.
    if (!read_file(partial.path()).starts_with(result_header())) partial.set_aside();
  } else if (request.resume && fs::exists(path_)) {
    resume_from(path_, provenance);
  } else if (partial.has_rows()) {
    notices_.push_back(fmt::format("Without --resume, the rows of an interrupted run move to {}",
                                   partial.set_aside().string()));
  }
  write_provenance(partial.path(), provenance);
  if (!partial.has_rows()) add(resumed_rows_);
}

void RunOutput::resume_from(const Path& earlier, const Provenance& provenance) {
  const std::string text = read_file(earlier);
  if (text.empty()) return;
  const std::optional<Provenance> then = read_provenance(earlier);
  if (!then) {
    throw Error(
        "cannot resume {}: without {}, its selection, settings and code are unknown. Choose "
        "another -o, or leave out --resume to start again",
        earlier.string(), provenance_path(earlier).string());
  }
  if (const std::string conflict = resume_conflict(*then, provenance); !conflict.empty()) {
    throw Error(
        "cannot resume {}: that run and this one differ in {}. Its rows are untouched. Repeat its "
        "command with the same code and release of kernel-bench, or leave out --resume to start "
        "again. It was: {}",
        earlier.string(), printable_line(conflict), printable_line(join(then->command, " ")));
  }
  if (whole_lines(text).empty()) return;
  std::map<std::string, size_t> places;  // A problem that was cut short has been measured again.
  for (ResultRow& row : parse_results(whole_lines(text), earlier.string())) {
    const auto [place, is_new] = places.try_emplace(identity_of(row), resumed_rows_.size());
    (is_new ? resumed_rows_.emplace_back() : resumed_rows_[place->second]) = std::move(row);
  }
}

std::string RunOutput::resume_advice() const {
  if (!partial_ || !partial_->has_rows()) return {};
  return fmt::format(
      "The finished rows are in {}; to go on, repeat the command with --resume -o {}",
      partial_->path().string(), path_.string());
}

void RunOutput::add(std::span<const ResultRow> rows) {
  has_added_ = true;
  std::string lines;
  for (const ResultRow& row : rows) lines += result_line(row);
  if (partial_) {
    partial_->append(lines);
  } else {
    write_all(stream_.get(), isatty(stream_.get()) ? printable(lines) : lines,
              path_.empty() ? "to stdout" : path_);
  }
}

void RunOutput::finish(std::span<const ResultRow> rows, const Provenance& provenance) {
  if (!partial_) {
    if (!has_added_) add(rows);
    return;
  }
  // All that needs space is written before either old file goes.
  write_provenance(partial_->path(), provenance);
  write_results(path_, rows);
  fs::rename(provenance_path(partial_->path()), provenance_path(path_));
  link_as_latest(path_);
  partial_->discard();
  partial_.reset();
}

}  // namespace kb
