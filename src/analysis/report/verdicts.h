#pragma once

#include <string>

#include "analysis/report/results.h"

namespace kb {

// Markup for each history: what the sweep said of its latest run, and against which baseline.
std::string sweep_verdicts(const Results& results);

}  // namespace kb
