#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/history.h"
#include "analysis/verdict.h"

namespace kb {

// One measurement through a series of runs.
struct Trend {
  struct Point {
    size_t run;
    const ResultRow* row;
    // The median, with the machine's drift cancelled where there is a control; nothing if the row
    // is not ok.
    std::optional<double> microseconds;
    std::optional<double> noise_percent;   // Half-width of its 95% interval.
    std::optional<double> change_percent;  // Set where a new level begins: against the last level.
  };

  std::string identity;
  std::vector<Point> points;  // By run; a run without this row has none.
};

// `runs` are oldest first, and must outlive the trends. A change is marked where the level moves by
// more than the threshold and the noise, and where a sweep said that a slowdown first appeared.
std::vector<Trend> find_trends(std::span<const StoredRun> runs,
                               double threshold_percent = kDefaultThresholdPercent);

}  // namespace kb
