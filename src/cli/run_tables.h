#pragma once

#include <span>
#include <string>

#include "problems/selection.h"
#include "records/result_row.h"

namespace kb {

// A run's rows as people read them. Each is empty where it has nothing to say.
std::string rows_table(std::span<const ResultRow> rows);
// Each backend against the first, as a geometric mean with its interval.
std::string speedup_summary(std::span<const ResultRow> rows, double threshold_percent);
// Where an imported workload's time goes, weighted by its counts of calls.
std::string workload_summary(std::span<const ResultRow> rows,
                             std::span<const Alternative> alternatives);

}  // namespace kb
