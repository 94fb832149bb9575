#pragma once

#include <string>
#include <vector>

#include "sweep/confirm.h"
#include "sweep/run.h"

namespace kb {

struct MeasuredPart {
  const SweepPart* part;
  std::vector<ResultRow> rows;
  bool could_not_run = false;
  bool ran_out_of_time = false;
};

// These add to `findings`, and note in `record` where each first appeared.
void report_failed_rows(const std::vector<MeasuredPart>& parts, const History& history,
                        const std::string& run, RunRecord& record, std::vector<Finding>& findings);
// Returns the number of ok rows that the baseline lacks.
int64_t judge_against_baseline(const std::vector<MeasuredPart>& parts, const History& history,
                               const std::string& run, const Budget& budget, RunRecord& record,
                               std::vector<Finding>& findings);
// Each is told once. It comes last, as one that was ok in the baseline is a failure.
void report_unsupported_rows(const std::vector<MeasuredPart>& parts, const History& history,
                             const std::string& run, RunRecord& record,
                             std::vector<Finding>& findings);

}  // namespace kb
