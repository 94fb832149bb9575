#include "analysis/report/results.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/report/chart.h"
#include "records/result_csv.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

std::string started_at(const StoredRun& run) {
  return !run.files.empty() && run.files[0].provenance ? run.files[0].provenance->started : "";
}

// The shortest ends of the paths that tell the files apart.
std::map<const ResultFile*, std::string> short_file_names(const std::vector<ShownRow>& rows) {
  std::map<const ResultFile*, std::string> names;
  for (const ShownRow& shown : rows) names.try_emplace(shown.file);
  for (size_t parts = 1;; ++parts) {
    std::set<std::string> distinct;
    bool is_whole = true;
    for (auto& [file, name] : names) {
      std::vector<std::string> pieces = split(Path(file->path).replace_extension().string(), "/");
      is_whole &= pieces.size() <= parts;
      pieces.erase(pieces.begin(), pieces.end() - std::min(parts, pieces.size()));
      distinct.insert(name = join(pieces, "/"));
    }
    if (is_whole || distinct.size() == names.size()) return names;
  }
}

std::string threads_text(const ResultRow& row) {
  return row.threads ? counted(*row.threads, "thread") : "";
}

// A setting that the rows compare, as with --weights packed none: most problems are there with
// several of its values. Otherwise it is part of a problem, as in a workload.
struct ComparedSetting {
  const Field* setting;
  bool shows_value;  // Not where the values are many, as those of lda follow the sizes.

  std::string label(const ResultRow& row) const {
    const std::string value = setting_label(row, *setting);
    if (value == kDefaultLabel) return "";
    return fmt::format("{} {}", setting->key, shows_value ? value : "set");
  }
};

std::vector<ComparedSetting> compared_settings(const std::vector<ShownRow>& rows) {
  std::vector<ComparedSetting> compared;
  for (const Field& setting : problem_settings()) {
    std::set<std::string> values;
    for (const ShownRow& shown : rows) values.insert(setting_label(*shown.row, setting));
    if (values.size() < 2) continue;
    std::unordered_map<std::string, std::set<std::string>> by_problem;
    for (const ShownRow& shown : rows) {
      by_problem[identity_of(*shown.row, {std::string(setting.key), "cache"})].insert(
          setting_label(*shown.row, setting));
    }
    size_t varied = 0;
    size_t most_values = 0;
    for (const auto& [problem, own_values] : by_problem) {
      varied += own_values.size() > 1 ? 1 : 0;
      most_values = std::max(most_values, own_values.size());
    }
    if (2 * varied > by_problem.size()) {
      compared.push_back({&setting, values.size() == most_values});
    }
  }
  return compared;
}

}  // namespace

std::optional<double> ShownRow::seconds() const {
  const double microseconds = row->microseconds().value_or(0);
  if (!(microseconds > 1e-9 && microseconds < 1e18)) return {};
  return microseconds * 1e-6;
}

std::optional<double> ShownRow::gigaops() const {
  const std::optional<double> time = seconds();
  return time ? std::optional(problem().operations() / *time * 1e-9) : std::nullopt;
}

Results::Results(const std::vector<Path>& inputs, size_t max_runs, const Filter& keep) {
  std::vector<Path> files;
  std::set<Path> seen;
  const auto is_new = [&](const Path& path) {  // results/latest.csv is a link to its neighbour.
    std::error_code unresolved;
    const Path real = std::filesystem::canonical(path, unresolved);
    return seen.insert(unresolved ? path : real).second;
  };
  for (const Path& input : inputs) {
    if (!is_new(input)) continue;
    if (History::is_history(input)) {
      read_history(input, max_runs);
    } else if (std::error_code ignored; std::filesystem::is_directory(input, ignored)) {
      std::set<Path> inside;
      for (const auto& entry : std::filesystem::directory_iterator(input)) {
        if (lower_case(entry.path().extension().string()) == ".csv") inside.insert(entry.path());
      }
      if (inside.empty()) throw Error("{} holds no .csv file and no history", input.string());
      std::ranges::copy_if(inside, std::back_inserter(files), is_new);
    } else {
      files.push_back(input);
    }
  }
  if (!files.empty()) read_files(files, inputs);
  if (rows.empty()) throw Error("no result rows in {}", inputs.empty() ? "" : inputs[0].string());
  if (keep) std::erase_if(rows, [&](const ShownRow& shown) { return !keep(*shown.row); });
  name_series();
  find_platforms();
}

void Results::read_history(const Path& folder, size_t max_runs) {
  const History history(folder);
  std::vector<std::string> names = history.run_names();
  if (names.empty()) throw Error("the history {} has no complete run yet", folder.string());
  if (names.size() > max_runs) {
    notices.push_back(fmt::format("{}: the latest {} of {} runs are shown", folder.string(),
                                  max_runs, names.size()));
    names.erase(names.begin(), names.end() - static_cast<ptrdiff_t>(max_runs));
  }
  Timeline& timeline = timelines.emplace_back(Timeline{.name = folder, .is_history = true});
  timeline.baseline_runs = history.baseline_runs();
  for (const std::string& name : names) {
    try {
      timeline.runs.push_back(read_run(history.run_folder(name), &notices));
    } catch (const Error& failure) {
      if (&name == &names.back()) throw;  // An old, damaged run must not cost a year of reports.
      notices.push_back(fmt::format("the run {} is left out: {}", name, failure.what()));
    }
  }
  if (timeline.runs.size() > 1) timeline.trends = find_trends(timeline.runs);
  for (const ResultFile& file : timeline.runs.back().files) {
    for (const ResultRow& row : file.rows) rows.push_back({&row, &file});
  }
}

void Results::read_files(const std::vector<Path>& files, const std::vector<Path>& named) {
  Timeline& timeline = timelines.emplace_back();
  std::vector<StoredRun>& runs = timeline.runs;
  for (const Path& file : files) {
    try {
      runs.push_back(read_run(file, &notices));
    } catch (const Error& failure) {
      if (std::ranges::count(named, file) > 0 || (runs.empty() && &file == &files.back())) throw;
      notices.push_back(fmt::format("left out: {}", failure.what()));
    }
  }
  struct Repeats {
    size_t count = 0;
    const ResultRow* latest = nullptr;
  };
  std::unordered_map<std::string, Repeats> repeats;
  size_t most_repeats = 1;
  if (runs.size() > 2) {
    if (std::ranges::none_of(runs, [](const StoredRun& run) { return started_at(run).empty(); })) {
      std::ranges::stable_sort(runs, {}, started_at);
    }
    for (const StoredRun& run : runs) {
      for (const ResultRow& row : run.files[0].rows) {
        Repeats& of_row = repeats[identity_of(row) + row.host];
        of_row.latest = &row;
        most_repeats = std::max(most_repeats, ++of_row.count);
      }
    }
  }
  // A few runs are shown side by side; more than there are colours, only as trends.
  if (most_repeats > 2) timeline.trends = find_trends(runs);
  const bool latest_only = most_repeats > kSeriesColours;
  if (latest_only) notices.emplace_back("outside the trends, only each row's latest run is shown");
  for (const StoredRun& run : runs) {
    for (const ResultRow& row : run.files[0].rows) {
      if (latest_only && repeats[identity_of(row) + row.host].latest != &row) continue;
      rows.push_back({&row, &run.files[0]});
    }
  }
}

void Results::name_series() {
  using Parts = std::array<std::string, 7>;
  const std::vector<ComparedSetting> compared = compared_settings(rows);
  const auto parts_of = [&](const ResultRow& row) {
    std::vector<std::string> settings;
    for (const ComparedSetting& one : compared) {
      if (std::string label = one.label(row); !label.empty()) settings.push_back(std::move(label));
    }
    return Parts{row.backend,       join(settings, ", "), row.target,
                 threads_text(row), cache_label(row),     row.host};
  };
  // The file is part of the name only where two files hold the same measurement.
  const std::map<const ResultFile*, std::string> file_names = short_file_names(rows);
  std::unordered_map<std::string, const ResultFile*> holders;
  std::set<const ResultFile*> overlapping;
  for (const ShownRow& shown : rows) {
    if (file_names.size() == 1) break;
    const std::string key = identity_of(*shown.row) + shown.row->host;
    const ResultFile* const holder = holders.try_emplace(key, shown.file).first->second;
    if (holder != shown.file) overlapping.insert({holder, shown.file});
  }

  std::map<Parts, size_t> numbers;
  std::array<std::set<std::string>, std::tuple_size_v<Parts>> values;
  for (ShownRow& shown : rows) {
    Parts parts = parts_of(*shown.row);
    if (parts[0].empty() || overlapping.contains(shown.file)) {
      parts.back() = file_names.at(shown.file);
    }
    const auto [found, is_new] = numbers.try_emplace(parts, numbers.size());
    shown.series = found->second;
    for (size_t i = 0; is_new && i < parts.size(); ++i) {
      if (!parts[i].empty()) values[i].insert(parts[i]);
    }
  }
  series.resize(numbers.size());
  for (const auto& [parts, number] : numbers) {
    std::vector<std::string> words;
    for (size_t i = 0; i < parts.size(); ++i) {
      const bool always = i < 2 || i + 1 == parts.size();
      if (!parts[i].empty() && (always || values[i].size() > 1)) words.push_back(parts[i]);
    }
    series[number] = join(words, ", ");
  }
}

void Results::find_platforms() {
  std::map<std::array<std::string, 3>, size_t> numbers;
  for (ShownRow& shown : rows) {
    const ResultRow& row = *shown.row;
    const auto [found, is_new] =
        numbers.try_emplace({row.host, row.target, threads_text(row)}, numbers.size());
    shown.platform = found->second;
    if (is_new) platforms.emplace_back();
    Platform& platform = platforms[shown.platform];
    const std::optional<Provenance>& known = shown.file->provenance;
    // A merged file's record describes one of its machines only.
    const bool is_described = known && known->machine.fingerprint == row.host;
    const bool gains_peaks = is_described && known->peaks && !platform.peaks;
    if (gains_peaks) platform.peaks = known->peaks;
    // A file from an earlier release lacks the peaks of later types.
    if (const Dtype dtype = shown.problem().dtype();
        is_described && known->peaks && known->peaks->operations_per_second.contains(dtype)) {
      platform.peaks->operations_per_second.try_emplace(
          dtype, known->peaks->operations_per_second.at(dtype));
    }
    if (!is_new && !gains_peaks) continue;
    const bool on_cpu = row.target.empty() || row.target == "host_cpu";
    std::vector<std::string> words = {!on_cpu        ? row.target
                                      : is_described ? known->machine.cpu_name
                                                     : row.host,
                                      on_cpu ? threads_text(row) : row.host};
    std::erase(words, "");
    platform.name = join(words, ", ");
  }
}

std::string shape_label(const Problem& problem) {
  std::string label = fmt::format("{}×{}×{} {}", problem.m, problem.n, problem.k, problem.layout());
  if (problem.batch != 1) label += fmt::format(" batch {}", problem.batch);
  if (!problem.epilogue.empty()) label += ' ' + to_string(problem.epilogue);
  for (const Field& setting : problem_settings()) {
    if (const std::string suffix = setting.suffix(problem); !suffix.empty()) {
      label += ' ' + suffix.substr(1);
    }
  }
  if (problem.has_raw_accumulators()) label += fmt::format(" into {}", name_of(problem.result()));
  return label;
}

std::string run_label(const StoredRun& run) {
  const std::string& name = run.name;
  if (name.size() >= 16 && name[8] == 'T' && name[15] == 'Z' && parse_integer(name.substr(0, 8))) {
    return fmt::format("{}-{}-{} {}:{}", name.substr(0, 4), name.substr(4, 2), name.substr(6, 2),
                       name.substr(9, 2), name.substr(11, 2));
  }
  const std::string started = started_at(run);
  return started.size() >= 16 ? started.substr(0, 10) + ' ' + started.substr(11, 5) : name;
}

}  // namespace kb
