#pragma once

#include <set>
#include <string>
#include <vector>

#include "history/baseline.h"
#include "sweep/failure_log.h"

namespace kb {

// Accounts for the rows of the baseline that `run` lacks. Each is missing, unless a new default has
// replaced it: that goes into `record`, and is a note the first time. Returns the identities of the
// rows that have replaced others in this run.
std::set<std::string> report_absent_rows(const std::vector<MeasuredPart>& parts,
                                         const Baseline& baseline, const std::string& run,
                                         RunRecord& record, FailureLog& failures,
                                         std::vector<Finding>& findings);

}  // namespace kb
