#pragma once

#include <vector>

#include "backends/backend.h"
#include "check/factor.h"

namespace kb {

// An element is right when it is within `tolerance` of `value`. An infinity counts as the
// overflow_of() its type.
struct Expected {
  double value;
  double tolerance;
};

// What C must hold, for each kind of row and kind of column, row kinds first. `bias` has one
// value for each kind of column.
std::vector<Expected> expected_results(const Problem& problem, const GemmFacts& facts,
                                       const Factor& a, const Factor& b,
                                       const std::vector<double>& bias);

}  // namespace kb
