#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "analysis/report/charts.h"
#include "support/error.h"

namespace kb {
namespace {

constexpr size_t kMostNamedProblems = 32;

// Speed-up in `y`; `x` is the problem's number.
using SpeedupsBySeries = std::map<size_t, std::vector<Mark>>;

Axis speedup_axis(const SpeedupsBySeries& speedups, int most_ticks) {
  Extent ratios{0.95, 1.05};
  for (const auto& [series, marks] : speedups) {
    for (const Mark& mark : marks) {
      // One wild interval must not flatten the rest; it is drawn as far as the edge.
      ratios.add(std::max(mark.low, mark.y / 1.5));
      ratios.add(std::min(mark.high, mark.y * 1.5));
    }
  }
  const double margin = std::pow(ratios.high / ratios.low, 0.05);
  Axis axis = log_axis("speed-up, with its 95% interval", ratios.low / margin, ratios.high * margin,
                       most_ticks);
  for (Axis::Tick& tick : axis.ticks) tick.text += "×";
  return axis;
}

void add_speedups(Chart& chart, Layer::Style intervals, size_t series, std::vector<Mark> marks,
                  const Results& results) {
  const Pen pen = series_pen(series, marks.size());
  const Axis& ratios = intervals == Layer::Style::x_intervals ? chart.x : chart.y;
  for (Mark& mark : marks) {
    mark.low = std::max(mark.low, ratios.low);
    mark.high = std::min(mark.high, ratios.high);
  }
  chart.layers.push_back(
      {intervals, {pen.colour, {}, marks.size() > 100 ? 1 : 1.8, pen.opacity * 0.8}, marks});
  chart.layers.push_back({Layer::Style::points, pen, std::move(marks), results.series[series]});
  chart.layers.back().pen.size *= 0.8;
}

// A line for each problem, by name.
void draw_named(Chart& chart, SpeedupsBySeries& speedups, const std::vector<std::string>& names,
                const Results& results) {
  const auto lines = static_cast<double>(names.size());
  const auto lanes = static_cast<double>(speedups.size());
  chart.x = speedup_axis(speedups, 6);
  chart.y = {.low = 0.4 - lines, .high = 0.6};
  for (const std::string& name : names) {
    chart.y.ticks.push_back({-1.0 * chart.y.ticks.size(), name});
  }
  chart.plot_height = static_cast<int>(lines * std::min(14 + 7 * lanes, 42.0)) + 10;
  chart.layers.push_back(
      {Layer::Style::line, {.colour = kInk}, {{1, chart.y.low}, {1, chart.y.high}}});
  double lane = 0;
  for (auto& [series, marks] : speedups) {
    const double offset = 0.7 * (0.5 - (lane++ + 0.5) / lanes);
    for (Mark& mark : marks) mark.y = offset - std::exchange(mark.x, mark.y);
    add_speedups(chart, Layer::Style::x_intervals, series, std::move(marks), results);
  }
}

// Too many to name: from each series' worst problem to its best.
void draw_ranked(Chart& chart, SpeedupsBySeries& speedups, const Results& results) {
  chart.y = speedup_axis(speedups, 9);
  chart.x = linear_axis("problems, from the least speed-up to the greatest", -2, 102, 6);
  for (Axis::Tick& tick : chart.x.ticks) tick.text += '%';
  chart.layers.push_back(
      {Layer::Style::line, {.colour = kInk}, {{chart.x.low, 1}, {chart.x.high, 1}}});
  for (auto& [series, marks] : speedups) {
    std::ranges::sort(marks, {}, &Mark::y);
    const size_t count = std::min(marks.size(), 2 + kMostPoints / speedups.size());
    const size_t steps = std::max<size_t>(count - 1, 1);
    std::vector<Mark> ranked;
    for (size_t i = 0; i < count; ++i) {
      ranked.push_back(std::move(marks[i * (marks.size() - 1) / steps]));
      ranked.back().x = 100.0 * i / steps;
    }
    add_speedups(chart, Layer::Style::y_intervals, series, std::move(ranked), results);
  }
}

}  // namespace

std::vector<Chart> speedup_charts(const Results& results) {
  struct Group {
    SpeedupsBySeries speedups;
    std::vector<std::string> names;
    std::unordered_map<std::string, size_t> numbers;
  };
  std::map<std::pair<std::string, Dtype>, Group> groups;
  for (const ShownRow& shown : results.rows) {
    const ResultRow& row = *shown.row;
    const double speedup = row.speedup.value_or(0);
    if (!shown.has_speedup() || speedup < 1e-9 || speedup > 1e9) continue;
    Group& group = groups[{shown.baseline(), shown.problem().dtype()}];
    const std::string name = shape_label(shown.problem());
    const auto [number, is_new] = group.numbers.try_emplace(name, group.names.size());
    if (is_new) group.names.push_back(name);
    const double low = std::min(speedup, row.speedup_low.value_or(speedup));
    const double high = std::max(speedup, row.speedup_high.value_or(speedup));
    group.speedups[shown.series].push_back(
        {static_cast<double>(number->second), speedup, low, high,
         fmt::format("{} ({})\n{}: {:.3f}× ({:.3f} to {:.3f})", name, row.entry.tag,
                     results.series[shown.series], speedup, low, high)});
  }
  std::vector<Chart> charts;
  for (auto& [key, group] : groups) {
    Chart chart{std::string(name_of(key.second)), "above 1× is faster than " + key.first};
    if (group.names.size() <= kMostNamedProblems) {
      draw_named(chart, group.speedups, group.names, results);
    } else {
      draw_ranked(chart, group.speedups, results);
    }
    charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace kb
