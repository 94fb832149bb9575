#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "records/result_row.h"

namespace kb {

// What a sweep file says that some of a suite's rows must achieve.
struct Expectation {
  std::string backend;  // A label; empty for all.
  std::string names;    // A shell pattern; empty for all.
  std::vector<std::string> dtypes;
  std::vector<std::string> cpu_flags;  // Without these, it is skipped.

  std::optional<double> max_rms_error;
  std::optional<double> min_roofline_percent;
  std::optional<double> min_speedup;
  std::string over;  // The label that `min_speedup` is measured against.

  bool covers(const Problem& problem) const;
};

struct ExpectationResult {
  enum class Outcome { met, unmet, skipped };
  Outcome outcome;
  std::string text;  // The row, what was expected, and what was found or why nothing was.
};

// One result for each bound and row. A bound is unmet only if the row's 95% interval misses it.
std::vector<ExpectationResult> check_expectation(const Expectation& expectation,
                                                 std::span<const ResultRow> rows);

}  // namespace kb
