#pragma once

#include <optional>

#include "analysis/verdict.h"
#include "records/result_row.h"

namespace kb {

// The change in time from one ok row to another.
struct Change {
  double old_microseconds;
  double new_microseconds;
  Estimate raw;
  std::optional<Estimate> corrected;  // Where both rows took turns with the same control.
  // How much the machine's state could have added to the judged change, and taken from it. A state
  // holds for a whole run, so no number of samples shows it.
  double inflation = 0;
  double deflation = 0;

  const Estimate& judged() const { return corrected ? *corrected : raw; }
  Estimate least() const { return judged() - Estimate{inflation}; }
  Estimate most() const { return judged() + Estimate{deflation}; }
  // Its 95% interval, stretched by both.
  double low_percent() const { return least().low_percent(); }
  double high_percent() const { return most().high_percent(); }
  Verdict verdict(double threshold_percent, int64_t rows) const;  // As judge_change.
};

Change change_between(const ResultRow& old_row, const ResultRow& new_row,
                      bool correct_drift = true);

// Whether the threads were much nearer to each other in one row than in the other.
bool cores_moved(const ResultRow& old_row, const ResultRow& new_row);

}  // namespace kb
