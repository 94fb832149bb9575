#pragma once

#include <string>
#include <vector>

#include "analysis/expectation.h"
#include "history/history_writer.h"
#include "sweep/sweep.h"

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
SweepOutcome run_sweep(const SweepFile& file, HistoryWriter& writer, SessionListener& listener);

}  // namespace kb
