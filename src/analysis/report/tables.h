#pragma once

#include <string>

#include "analysis/report/results.h"

// The parts of the page that are text, as markup.
namespace kb {

std::string summary_table(const Results& results);  // A line for each series.
std::string changes_table(const Results& results);  // Empty if no trend has a change.
std::string rows_table(const Results& results);     // Every row, failures first.
std::string provenance_list(const Results& results);

}  // namespace kb
