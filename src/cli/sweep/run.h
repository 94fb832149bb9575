#pragma once

#include <string>
#include <vector>

#include "analysis/expectation.h"
#include "analysis/history_writer.h"
#include "cli/command.h"
#include "cli/sweep/sweep_file.h"

namespace kb {

// One line of a sweep's summary.
struct Finding {
  // In the order shown. Those from `met` on are shown only on request.
  enum class Kind {
    failed,
    missing,
    error,
    slower,
    unmet,
    unresolved,
    skipped,
    note,
    met,
    cleared,
    faster
  };
  Kind kind;
  std::string text;
};

struct SweepOutcome {
  std::string run;                           // Empty if nothing was measured.
  std::vector<std::vector<ResultRow>> rows;  // By part.
  std::vector<Finding> findings;
};

// Measures every part, stores the run, judges it, and updates the baseline.
SweepOutcome run_sweep(const SweepFile& file, HistoryWriter& writer, bool show_progress);

// Empty if there is nothing to say and not `in_full`.
std::string sweep_summary(const SweepOutcome& outcome, const History& history, bool in_full);
ExitCode sweep_exit_code(const SweepOutcome& outcome);

}  // namespace kb
