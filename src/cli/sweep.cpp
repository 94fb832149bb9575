#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "analysis/report/report.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/run_tables.h"
#include "cli/sweep_file.h"
#include "cli/sweep_summary.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

struct SweepOptions {
  std::string file;
  std::string history;
  bool verbose = false;
  bool accept = false;
  std::string run;
};

// A page that cannot be drawn must not hide the verdict, so this comes last and does not throw.
bool refresh_report(const History& history, const Path& sweep_file, bool verbose) {
  try {
    const std::vector<std::string> notices = write_report(
        {.inputs = {history.folder()}, .page = history.report_path(), .title = sweep_file.stem()});
    if (verbose) std::ranges::for_each(notices, tell);
    return true;
  } catch (const Error& error) {
    tell(fmt::format("The report was not written: {}", error.what()));
    return false;
  }
}

void accept_baseline(HistoryWriter& writer, const std::string& wanted) {
  const std::vector<std::string> runs = writer.history().run_names();
  const std::string run = wanted.empty() && !runs.empty() ? runs.back() : wanted;
  if (std::ranges::count(runs, run) == 0) {
    throw Error("{} has no run {}", writer.history().run_folder("").string(),
                run.empty() ? "yet" : run);
  }
  const std::vector<ResultRow> rows = read_run_rows(writer.history().run_folder(run));
  writer.pin_baseline(run);
  print(fmt::format("The baseline is now run {}, with {}.\n", run,
                    counted(std::ranges::count(rows, Status::ok, &ResultRow::status), "ok row")));
  const std::vector<std::string> not_kept = writer.keep_baseline_code();
  if (not_kept.empty()) return;
  print(
      fmt::format("The code of {} has changed since, so it is not kept: suspects will be "
                  "measured again, but not paired.\n",
                  join(not_kept, ", ")));
}

ExitCode run_sweep_command(const SweepOptions& options) {
  if (!options.run.empty() && !options.accept) throw Error("--run goes with --accept");
  const Path chosen = options.history.empty() ? Path() : std::filesystem::absolute(options.history);
  const SweepFile file = read_sweep_file(options.file);
  HistoryWriter writer(chosen.empty() ? file.history : chosen);
  const bool verbose = options.verbose || file.is_study || isatty(STDOUT_FILENO) != 0;

  ExitCode code = ExitCode::done;
  if (options.accept) {
    accept_baseline(writer, options.run);
  } else {
    const SweepOutcome outcome =
        run_sweep(file, writer,
                  *(verbose ? std::make_unique<Progress>() : std::make_unique<SessionListener>()));
    for (size_t i = 0; verbose && i < file.parts.size(); ++i) {
      print(fmt::format("{}\n{}{}\n", file.parts[i].name, rows_table(outcome.rows[i]),
                        speedup_summary(outcome.rows[i], file.parts[i].threshold_percent())));
    }
    print(sweep_summary(outcome, writer.history(), verbose));
    code = sweep_exit_code(outcome);
    if (outcome.run.empty()) return code;
  }
  const bool has_report = refresh_report(writer.history(), options.file, verbose);
  return has_report || code != ExitCode::done ? code : ExitCode::cannot_run;
}

// Cron mails only what is printed, and silence would read as a pass.
ExitCode run_and_report_signal(const SweepOptions& options) try {
  return run_sweep_command(options);
} catch (const Interrupted& interrupt) {
  tell(fmt::format("The sweep {} was ended by SIG{} before it gave a verdict.", options.file,
                   sigabbrev_np(interrupt.signal)));
  throw;
}

}  // namespace

Command sweep_command() {
  const auto options = std::make_shared<SweepOptions>();
  return {
      .name = "sweep",
      .summary = "An unattended run: measure, store, judge against a baseline, report",
      .examples =
          "kernel-bench sweep configs/nightly.toml\n"
          "kernel-bench sweep configs/nightly.toml --accept",
      .options =
          {
              {"CONFIG", "TOML", "The sweep file", &options->file, {}, true},
              {"--history", "DIR", "Store the runs here, whatever the file says",
               &options->history},
              {"-v,--verbose", "", "Show progress and every row, as on a terminal",
               &options->verbose},
              {"--accept", "", "Measure nothing; make the latest run the baseline",
               &options->accept},
              {"--run", "NAME", "With --accept: this stored run in place of the latest",
               &options->run},
          },
      .run = [options] { return run_and_report_signal(*options); },
  };
}

}  // namespace kb
