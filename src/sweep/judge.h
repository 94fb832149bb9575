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

// Both add to `findings`, and note in `record` where each first appeared.
void report_failed_rows(const std::vector<MeasuredPart>& parts, const History& history,
                        const std::string& run, RunRecord& record, std::vector<Finding>& findings);
// True if the run has ok rows that the baseline lacks.
bool judge_against_baseline(const std::vector<MeasuredPart>& parts, const History& history,
                            const std::string& run, const Budget& budget, RunRecord& record,
                            std::vector<Finding>& findings);

}  // namespace kb
