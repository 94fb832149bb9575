#pragma once

#include <optional>

#include "records/result_row.h"
#include "support/verdict.h"

namespace kb {

// What a change in time is corrected with.
enum class Basis { none, cycles, control, least_time, sweep };

// The change in time from one ok row to another.
struct Change {
  Estimate raw;
  Basis basis = Basis::none;
  Estimate judged;  // The corrected change, or the raw one; with its systematic errors.

  std::optional<double> corrected_percent() const {
    return basis != Basis::none ? std::optional(judged.percent()) : std::nullopt;
  }
  Verdict verdict(double threshold_percent, int64_t rows) const;  // As judge_change.
};

Change change_between(const ResultRow& old_row, const ResultRow& new_row,
                      bool correct_drift = true);

// Whether the threads were much nearer to each other in one row than in the other.
bool cores_moved(const ResultRow& old_row, const ResultRow& new_row);

}  // namespace kb
