#pragma once

#include <string>
#include <vector>

#include "support/files.h"

namespace kb {

struct ReportRequest {
  // Result files, folders of them, and sweeps' histories.
  std::vector<Path> inputs;
  Path page;
  std::string title;      // By default the inputs' names.
  size_t max_runs = 365;  // A history's latest.
};

// Writes one HTML file that needs nothing else. Returns notices for the user: where gnuplot is
// missing, the page has its tables but no charts. Throws Error.
std::vector<std::string> write_report(const ReportRequest& request);

}  // namespace kb
