#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/report/chart.h"

namespace kb {

struct GnuplotScript {
  enum class Terminal { inline_svg, svg, png };

  // One picture, with the charts in a grid.
  void add_picture(std::span<const Chart> charts, Terminal terminal);

  std::string text;
  // A point's tip travels through gnuplot as its position here.
  std::vector<const std::string*> tips;
};

}  // namespace kb
