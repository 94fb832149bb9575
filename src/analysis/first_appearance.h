#pragma once

#include <map>
#include <span>
#include <string>

#include "history/baseline.h"

namespace kb {

struct Slowdown {
  const ResultRow* baseline_row;
  double log_change;
  bool follows_code;  // Pairing has shown that the baseline's code is not slow.
};

// For slowdowns seen in `run`, by identity: the run where each first appeared. Earlier runs are
// read, latest first, only as far back as it takes.
std::map<std::string, std::string> first_appearances(const History& history,
                                                     const Baseline& baseline,
                                                     const std::string& run,
                                                     std::span<const Slowdown> slowdowns);

}  // namespace kb
