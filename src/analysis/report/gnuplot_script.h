#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/report/chart.h"

namespace kb {

struct GnuplotScript {
  enum class Terminal { inline_svg, svg, png };
  struct Label {
    std::string words;
    double width;
  };

  // One picture, with the charts in a grid.
  void add_picture(std::span<const Chart> charts, Terminal terminal);

  std::string text;
  // Tips, and the labels of an SVG, travel through gnuplot as their positions here.
  std::vector<const std::string*> tips;
  std::vector<Label> labels;
};

}  // namespace kb
