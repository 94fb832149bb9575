#pragma once

#include <string>
#include <string_view>

// The room that a chart's text gets, in pixels. It follows from the text alone: an SVG makes the
// reader's font fit it.
namespace kb {

inline constexpr int kFontSize = 12;

double text_width(std::string_view text);

// Labels that differ do so mostly at their ends, so the middle gives way.
std::string shortened(std::string_view text, double pixels);

}  // namespace kb
