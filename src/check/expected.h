#pragma once

#include "backends/backend.h"

namespace kb {

// An element is right when it is within `tolerance` of `value`. An infinity counts as the
// overflow_of() its type.
struct Expected {
  double value;
  double tolerance;
};

// What one element of C is computed from.
struct Terms {
  double product;    // Of a row of op(A) and a column of op(B).
  double magnitude;  // The same, of their absolute values.
  double bias;
  double c;  // Before the first call; 0 if beta is.
};

double exact_function(EpilogueStep::Kind kind, double parameter, double x);

// The element after `calls` calls, each on the result of the one before.
Expected expected_result(const Problem& problem, const GemmFacts& facts, const Terms& terms,
                         int64_t calls = 1);

// What every finite result meets, for an element of which no more is known.
Expected any_finite(Format result);

}  // namespace kb
