#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/report/chart.h"

// Charts drawn by the gnuplot program. Both throw Error if it is missing or fails.
namespace kb {

// An <svg> element for each chart, to stand together in one page.
std::vector<std::string> draw_inline(std::span<const Chart> charts);

// The bytes of one picture that holds all the charts, in a grid.
enum class PictureFormat { png, svg };
std::string draw_picture(std::span<const Chart> charts, PictureFormat format);

}  // namespace kb
