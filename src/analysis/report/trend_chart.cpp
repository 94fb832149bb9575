#include <algorithm>
#include <cmath>

#include "analysis/report/charts.h"
#include "support/error.h"
#include "support/statistics.h"
#include "support/text.h"

namespace kb {
namespace {

// Runs stand evenly, whenever they ran. Ticks keep clear of the ends, where their text would not
// fit.
Axis run_axis(const std::vector<StoredRun>& runs) {
  constexpr size_t kTicks = 3;
  const auto count = static_cast<double>(runs.size());
  Axis axis{.low = -0.5 - count / 100, .high = count - 0.5 + count / 100};
  const std::string first = run_label(runs.front());
  const bool is_dated =
      first.size() == 16 && first[4] == '-' && first[13] == ':' && first != run_label(runs.back());
  const bool within_a_day = run_label(runs.back()).starts_with(first.substr(0, 11));
  const size_t ticks = std::min(kTicks, runs.size());
  for (size_t i = 0; i < ticks; ++i) {
    const size_t run = (2 * i + 1) * runs.size() / (2 * ticks);
    const std::string label = run_label(runs[run]);
    axis.ticks.push_back({static_cast<double>(run), !is_dated || label.size() != 16
                                                        ? fmt::format("run {}", run + 1)
                                                    : within_a_day ? label.substr(11)
                                                                   : label.substr(0, 10)});
  }
  return axis;
}

// At least a fifth of the level is shown, so that a steady row looks steady.
Axis time_axis(const Trend& trend) {
  Extent times;
  std::vector<double> noises = {8};
  for (const Trend::Point& point : trend.points) {
    const double time = point.row->microseconds().value_or(0);
    if (time > 0 && time < 1e18) times.add(time);
    if (point.row->noise_percent > 0) noises.push_back(std::min(*point.row->noise_percent, 50.0));
  }
  if (times.empty()) return {.ticks = {{0.5, "no time"}}};
  const double level = (times.low + times.high) / 2;
  const double margin = std::max({0.15 * (times.high - times.low), level * median(noises) / 80,
                                  0.1 * level - (times.high - times.low) / 2});
  Axis axis = linear_axis("", std::max(0.0, times.low - margin), times.high + margin, 5);
  const auto [unit, scale] = level < 1e3   ? std::pair("µs", 1.0)
                             : level < 1e6 ? std::pair("ms", 1e-3)
                                           : std::pair("s", 1e-6);
  for (Axis::Tick& tick : axis.ticks) tick.text = fmt::format("{:.4g} {}", tick.at * scale, unit);
  return axis;
}

}  // namespace

Chart trend_chart(const Timeline& timeline, const Trend& trend) {
  const bool has_dots = trend.points.size() <= 45;
  using enum Layer::Style;
  Chart chart{
      .x = run_axis(timeline.runs), .y = time_axis(trend), .width = 380, .plot_height = 120};
  const auto height = [&](double share) { return std::lerp(chart.y.low, chart.y.high, share); };
  Layer noise{band, {.colour = kBlue, .opacity = 0.3}};
  Layer level{line, {.colour = kBlue, .size = has_dots ? 1.4 : 0.7}};
  Layer dots{points, {.colour = kBlue, .size = 0.5}};
  Layer steps{y_intervals, {.colour = kInk, .opacity = 0.45}};
  Layer slower{points, {kVermilion, Pen::Shape::triangle, 1.1}};
  Layer faster{points, {0x009E73, Pen::Shape::down_triangle, 1.1}};
  Layer failed{points, {0x000000, Pen::Shape::cross, 0.9}};

  for (const Trend::Point& point : trend.points) {
    const auto x = static_cast<double>(point.run);
    const auto tip = [&](const std::string& text) {
      return run_label(timeline.runs[point.run]) + '\n' + text;
    };
    const double time = point.row->microseconds().value_or(NAN);
    const double spread = time * std::max(0.0, point.row->noise_percent.value_or(0)) / 100;
    level.marks.push_back({x, time});
    noise.marks.push_back(
        {x, time, std::max(time - spread, chart.y.low), std::min(time + spread, chart.y.high)});
    if (is_failure(point.row->status)) {
      failed.marks.push_back(
          {x, height(0.06), 0, 0,
           tip(fmt::format("{}: {}", name_of(point.row->status), point.row->note))});
    }
    if (point.row->microseconds() && has_dots) {
      dots.marks.push_back({x, time, 0, 0, tip(format_duration(time * 1e-6))});
    }
    if (point.change_percent) {
      steps.marks.push_back({x, 0, chart.y.low, height(0.95)});
      (*point.change_percent > 0 ? slower : faster)
          .marks.push_back(
              {x, height(0.96), 0, 0, tip(fmt::format("time {:+.1f}%", *point.change_percent))});
    }
  }
  chart.layers = {std::move(noise),  std::move(steps),  std::move(level), std::move(dots),
                  std::move(slower), std::move(faster), std::move(failed)};
  return chart;
}

}  // namespace kb
