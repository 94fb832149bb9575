#include "analysis/report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kb {
namespace {

std::string tick_text(double value) { return fmt::format("{:.6g}", value); }

}  // namespace

double Axis::share(double value) const {
  return is_log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

Axis linear_axis(std::string title, double low, double high, int most_ticks) {
  Axis axis{std::move(title), low, high};
  const double least_step = (high - low) / most_ticks;
  double step = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least_step ? factor : 1;
  const double first = std::ceil(low / step);
  for (int i = 0; i <= most_ticks && (first + i) * step <= high; ++i) {
    axis.ticks.push_back({(first + i) * step, tick_text((first + i) * step)});
  }
  return axis;
}

Axis log_axis(std::string title, double low, double high, int most_ticks) {
  if (high < 4 * low) {  // Nearly linear.
    Axis axis = linear_axis(std::move(title), low, high, most_ticks);
    axis.is_log = true;
    return axis;
  }
  Axis axis{std::move(title), low, high, true};
  const double decades = std::log10(high / low);
  const std::vector<double> within = 6 * decades <= most_ticks
                                         ? std::vector{1., 1.5, 2., 3., 5., 7.}
                                     : 3 * decades <= most_ticks ? std::vector{1., 2., 5.}
                                     : 2 * decades <= most_ticks ? std::vector{1., 3.}
                                                                 : std::vector{1.};
  const int stride = static_cast<int>(std::ceil(decades / most_ticks));
  for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       ++power) {
    for (const double factor : within) {
      const double at = factor * std::pow(10, power);
      if (power % stride == 0 && at >= low && at <= high) axis.ticks.push_back({at, tick_text(at)});
    }
  }
  return axis;
}

Pen series_pen(size_t series, size_t points) {
  constexpr uint32_t kColours[kSeriesColours] = {kBlue,    0xE69F00, 0x009E73,  0xCC79A7,
                                                 0x56B4E9, 0x000000, kVermilion};
  constexpr size_t kShapes = 6;
  const bool is_crowded = points > 100;
  return {kColours[series % kSeriesColours], static_cast<Pen::Shape>(series % kShapes),
          is_crowded ? 0.6 : 0.95, is_crowded ? 0.6 : 0.9};
}

std::string round_number(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(std::abs(value) * 1.0005)));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 12));
}

}  // namespace kb
