#pragma once

#include <string>

#include "check/reference.h"

namespace kb {

// How large the random values are: the limits that random_values() takes.
struct Ranges {
  double a;
  double b;
  double bias;
  double c;  // Before the first call, if beta is not 0.
};

// Ranges in which the product, beta C and the bias all show in a result, which is unlikely to
// overflow. Each further `attempt` makes results smaller. Where fp8 inputs are free to fill their
// type, they fill `share` of it. Throws Unsupported if the types have no such values.
Ranges ranges_for(const Problem& problem, const GemmFacts& facts, double share, int attempt);

// Whether an attempt has succeeded.
bool results_are_in_range(const Problem& problem, const Reference& reference);

// How many calls C can take, each adding to the last one's result, before an element could
// overflow or fade into subnormals. At least 1; without limit if beta is 0.
int64_t calls_in_range(const Problem& problem, const Ranges& ranges, const Reference& reference);

// Says so if the ranges make the check weaker than usual.
std::string note_on_ranges(const Problem& problem, const Ranges& ranges,
                           const Reference& reference);

}  // namespace kb
