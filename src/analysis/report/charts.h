#pragma once

#include <vector>

#include "analysis/report/chart.h"
#include "analysis/report/results.h"

// Every chart of the report and of --roofline. There is none where there is nothing to show.
namespace kb {

std::vector<Chart> roofline_charts(const Results& results);    // By platform and dtype.
std::vector<Chart> throughput_charts(const Results& results);  // By dtype.
std::vector<Chart> speedup_charts(const Results& results);     // By baseline and dtype.
Chart trend_chart(const Timeline& timeline, const Trend& trend);

}  // namespace kb
