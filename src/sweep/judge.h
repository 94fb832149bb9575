#pragma once

#include <string>
#include <vector>

#include "sweep/confirm.h"
#include "sweep/run.h"

namespace kb {

// These add to `findings`, and note in `record` where each first appeared.
void report_failed_rows(const std::vector<MeasuredPart>& parts, const History& history,
                        const std::string& run, RunRecord& record, std::vector<Finding>& findings);
// Returns whether the run must join the baseline, which lacks some of its rows or their inputs.
bool judge_against_baseline(const std::vector<MeasuredPart>& parts, const History& history,
                            const std::string& run, const Budget& budget, RunRecord& record,
                            std::vector<Finding>& findings);
// Reports each in its first run only. Call it last: one that was ok in the baseline is a failure.
void report_unsupported_rows(const std::vector<MeasuredPart>& parts, const History& history,
                             const std::string& run, RunRecord& record,
                             std::vector<Finding>& findings);

}  // namespace kb
