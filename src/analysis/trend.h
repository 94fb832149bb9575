#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/history.h"

namespace kb {

// One measurement through a series of runs.
struct Trend {
  struct Point {
    size_t run;
    const ResultRow* row;
    std::optional<double> change_percent;  // Set where a new level begins: against the last level.
  };

  std::string identity;
  std::vector<Point> points;  // By run; a run without this row has none.
};

// `runs` are oldest first, and must outlive the trends. A change is marked where a sweep dated a
// slowdown, and where diff would call a typical run of one level slower or faster than the last's.
std::vector<Trend> find_trends(std::span<const StoredRun> runs);

}  // namespace kb
