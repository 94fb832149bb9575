#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "problems/selection.h"

namespace kb {

// --roofline CSV[,CSV] --plot FILE: draws instead of measuring.
struct PlotRequest {
  std::vector<std::string> results;
  std::string picture;
  std::string model;
};

std::vector<Option> plot_options(PlotRequest& request);
bool wanted(const PlotRequest& request);

// Of `selection`, the dtypes and tags filter the rows.
ExitCode plot_roofline(const PlotRequest& request, const Selection& selection);

}  // namespace kb
