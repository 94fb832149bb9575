#include "analysis/diff.h"

#include <algorithm>
#include <future>
#include <memory>
#include <set>

#include "analysis/diff_text.h"
#include "cli/command.h"
#include "history/history.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

struct DiffOptions {
  std::string old_path;
  std::string new_path;
  std::optional<double> threshold;
  std::string format = "table";
  std::string across;
  std::string old_backend;
  std::string new_backend;
  bool no_correction = false;
};

std::vector<ResultRow> read_side(const std::string& path, const std::string& label) {
  if (History::is_history(path)) throw Error("{} is a history; name a folder in its runs/", path);
  std::vector<ResultRow> rows = read_run_rows(path);
  if (rows.empty()) throw Error("{} holds no rows", path);
  if (label.empty()) return rows;
  std::set<std::string> labels;
  for (const ResultRow& row : rows) labels.insert(row.backend);
  if (!labels.contains(label)) {
    throw Error("{} has no backend '{}'; its backends are: {}", path, label,
                join({labels.begin(), labels.end()}, ", "));
  }
  std::erase_if(rows, [&](const ResultRow& row) { return row.backend != label; });
  return rows;
}

DiffSettings diff_settings(const DiffOptions& options) {
  DiffSettings settings{options.threshold.value_or(kDefaultThresholdPercent),
                        split(lower_case(options.across), ", "), !options.no_correction};
  if (!(settings.threshold_percent >= 0)) throw Error("--threshold must be 0 or more");
  if (!options.old_backend.empty() || !options.new_backend.empty()) {
    settings.across.emplace_back("backend");
  }
  if (settings.across.empty() && settings.correct_drift) {
    settings.swept = record_between(options.old_path, options.new_path);
  }
  return settings;
}

ExitCode run_diff(const DiffOptions& options) {
  const DiffSettings settings = diff_settings(options);
  auto reading = std::async(read_side, options.new_path, options.new_backend);
  const std::vector<ResultRow> old_rows = read_side(options.old_path, options.old_backend);
  const std::vector<ResultRow> new_rows = reading.get();

  const Diff diff = diff_rows(old_rows, new_rows, settings);
  const auto is_shared = [](const RowDiff& row) { return row.old_row && row.new_row; };
  if (std::ranges::none_of(diff.rows, is_shared)) {
    throw Error("{} and {} have no rows in common. {}", options.old_path, options.new_path,
                diff.notices.empty() ? "They hold different problems." : join(diff.notices, " "));
  }
  if (diff.overall() == Verdict::same &&
      diff.count(Verdict::same) + diff.count(Verdict::fixed) == 0) {
    throw Error("no row that {} and {} have in common is ok", options.old_path, options.new_path);
  }
  if (options.format == "csv") {
    print_csv(diff_csv(diff));
    for (const std::string& notice : diff.notices) tell(notice);
    tell(diff_summary(diff));
  } else {
    print(options.format == "json"       ? diff_json(diff)
          : options.format == "markdown" ? diff_markdown(diff)
                                         : diff_table(diff));
  }
  if (diff.overall() <= Verdict::missing) return ExitCode::failed_rows;
  return diff.overall() == Verdict::slower ? ExitCode::slower : ExitCode::done;
}

}  // namespace

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  return {
      .name = "diff",
      .summary = "Compare two result files: a verdict for each row, and overall",
      .examples =
          "kernel-bench diff before.csv after.csv\n"
          "kernel-bench diff before.csv after.csv --threshold 10 --format markdown\n"
          "kernel-bench diff one_thread.csv all_threads.csv --across threads",
      .options =
          {
              {"OLD",
               "CSV",
               "The earlier results: a file, or a sweep's run",
               &options->old_path,
               {},
               true},
              {"NEW", "CSV", "The later results", &options->new_path, {}, true},
              {"--threshold", "PCT", "The change in time that counts (default: 5)",
               &options->threshold},
              {"--format",
               "FORMAT",
               "How to write the verdicts (default: table)",
               &options->format,
               {"table", "csv", "markdown", "json"}},
              {"--across", "COLUMN[,COLUMN]",
               "Pair rows that differ in backend, target, threads, cache, result_dtype, or a "
               "setting such as weights or lda",
               &options->across},
              {"--old_backend", "LABEL", "Take only this backend from OLD", &options->old_backend},
              {"--new_backend", "LABEL", "Take only this backend from NEW", &options->new_backend},
              {"--no_correction", "", "Judge raw times, without cancelling the machine's drift",
               &options->no_correction},
          },
      .run = [options] { return run_diff(*options); },
  };
}

}  // namespace kb
