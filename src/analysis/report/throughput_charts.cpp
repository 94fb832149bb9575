#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/report/charts.h"
#include "support/error.h"

namespace kb {
namespace {

using RowList = std::vector<const ShownRow*>;

struct RateUnit {
  std::string name;
  double per_gigaop;

  explicit RateUnit(double most_gigaops)
      : name(most_gigaops < 20'000 ? "Gop/s" : "Top/s"),
        per_gigaop(most_gigaops < 20'000 ? 1 : 1e-3) {}
  std::string text(double gigaops) const { return round_number(gigaops * per_gigaop) + ' ' + name; }
};

// Of too many rows, a series keeps one in each cell of a grid, which is as fine as the limit
// allows.
template <class Place>
RowList thinned(RowList rows, const Chart& chart, Place place) {
  for (double cells = 200; rows.size() > kMostPoints && cells > 4; cells /= 1.4) {
    const auto cell = [&](const Axis& axis, double value) {
      return std::lround(cells * axis.share(value));
    };
    std::set<std::tuple<size_t, int64_t, int64_t>> taken;
    RowList kept;
    for (const ShownRow* const shown : rows) {
      const Mark mark = place(shown);
      if (taken.emplace(shown->series, cell(chart.x, mark.x), cell(chart.y, mark.y)).second) {
        kept.push_back(shown);
      }
    }
    rows = std::move(kept);
  }
  return rows;
}

// One layer of points for each series.
void add_points(Chart& chart, const RowList& rows, const Results& results, const RateUnit& unit,
                double (*across)(const Problem&)) {
  const auto place = [&](const ShownRow* shown) {
    return Mark{across(shown->problem()), shown->gigaops().value_or(0) * unit.per_gigaop};
  };
  const RowList drawn = thinned(rows, chart, place);
  if (drawn.size() < rows.size()) {
    chart.x.title += fmt::format("; thinned to {} of {} rows", drawn.size(), rows.size());
  }
  std::map<size_t, std::vector<Mark>> by_series;
  for (const ShownRow* const shown : drawn) {
    const double gigaops = shown->gigaops().value_or(0);
    Mark mark = place(shown);
    mark.tip = fmt::format("{} ({})\n{}: {}", shape_label(shown->problem()), shown->row->entry.tag,
                           results.series[shown->series], unit.text(gigaops));
    by_series[shown->series].push_back(std::move(mark));
  }
  for (auto& [series, marks] : by_series) {
    chart.layers.push_back({Layer::Style::points, series_pen(series, rows.size()), std::move(marks),
                            results.series[series]});
  }
}

// Many points are drawn a few of each series at a time, so that the last series hides no other.
void interleave_points(Chart& chart) {
  constexpr size_t kRounds = 8;
  const size_t layers = chart.layers.size();
  const auto is_crowded = [&](size_t i) {
    return chart.layers[i].style == Layer::Style::points &&
           chart.layers[i].marks.size() > 4 * kRounds;
  };
  for (size_t round = 0; round < kRounds; ++round) {
    for (size_t i = layers; i-- > 0;) {
      if (!is_crowded(i)) continue;
      Layer part{Layer::Style::points, chart.layers[i].pen};
      std::vector<Mark>& marks = chart.layers[i].marks;
      for (size_t at = round; at < marks.size(); at += kRounds) {
        part.marks.push_back(std::move(marks[at]));
      }
      if (round + 1 == kRounds) marks.clear();  // The layer stays for its legend.
      chart.layers.push_back(std::move(part));
    }
  }
}

struct Roof {
  double gigaops;
  double memory;  // Both in GB/s.
  double cache;
};

std::optional<Roof> roof_of(const Platform& platform, Dtype dtype) {
  if (!platform.peaks) return std::nullopt;
  const auto& rates = platform.peaks->operations_per_second;
  const auto& bandwidths = platform.peaks->bandwidths;
  if (!rates.contains(dtype) || bandwidths.empty()) return std::nullopt;
  const Roof roof{
      rates.at(dtype) * 1e-9, bandwidths.back().bytes_per_second * 1e-9,
      std::ranges::max(bandwidths, {}, &Peaks::Bandwidth::bytes_per_second).bytes_per_second *
          1e-9};
  return roof.gigaops > 0 && roof.memory > 0 ? std::optional(roof) : std::nullopt;
}

std::vector<Layer> roof_layers(const Roof& roof, const Axis& x, const RateUnit& unit) {
  const auto slope = [&](double bandwidth) {
    const double ridge = roof.gigaops / bandwidth;
    const double start = std::min(x.low, ridge);
    return std::vector<Mark>{{start, start * bandwidth * unit.per_gigaop},
                             {ridge, roof.gigaops * unit.per_gigaop}};
  };
  std::vector<Layer> layers = {
      {Layer::Style::line,
       {.colour = kInk, .size = 1.6},
       slope(roof.memory),
       fmt::format("roof: {}, {} GB/s", unit.text(roof.gigaops), round_number(roof.memory))}};
  layers[0].marks.push_back({x.high, roof.gigaops * unit.per_gigaop});
  if (roof.cache > 1.2 * roof.memory) {
    layers.push_back({Layer::Style::dashed_line,
                      {.colour = 0x8C959F, .size = 1.3},
                      slope(roof.cache),
                      fmt::format("from cache: {} GB/s", round_number(roof.cache))});
    layers[1].marks.push_back(layers[0].marks[1]);
  }
  return layers;
}

double cube_side(const Problem& problem) { return std::cbrt(problem.operations() / 2); }

// Powers of two, as sizes usually are.
Axis size_axis(const Extent& sides) {
  Axis axis{"size: cube root of batch × M × N × K", sides.low / 1.25, sides.high * 1.25, true};
  const int first = static_cast<int>(std::ceil(std::log2(axis.low)));
  const int last = static_cast<int>(std::floor(std::log2(axis.high)));
  if (last <= first) return log_axis(axis.title, axis.low, axis.high, 6);
  for (int power = first; power <= last; power += (last - first) / 10 + 1) {
    axis.ticks.push_back({std::exp2(power), fmt::format("{:.0f}", std::exp2(power))});
  }
  return axis;
}

// A line is honest only where size alone changes from point to point.
void join_cubes(Chart& chart, const RowList& rows) {
  std::map<size_t, Problem> first_of_series;
  const bool are_cubes = std::ranges::all_of(rows, [&](const ShownRow* shown) {
    Problem cube = first_of_series.try_emplace(shown->series, shown->problem()).first->second;
    cube.m = cube.n = cube.k = shown->problem().m;
    cube.c.format = shown->problem().result();
    return shown->problem() == cube;
  });
  std::vector<Layer> lines;
  for (const Layer& points : chart.layers) {
    if (!are_cubes) break;
    lines.push_back({Layer::Style::line, {.colour = points.pen.colour, .size = 1.5}, points.marks});
    std::ranges::sort(lines.back().marks, {}, &Mark::x);
  }
  chart.layers.insert(chart.layers.begin(), lines.begin(), lines.end());
}

}  // namespace

std::vector<Chart> roofline_charts(const Results& results) {
  std::map<std::pair<size_t, Dtype>, RowList> groups;
  Extent intensities;
  Extent rates;
  for (const ShownRow& shown : results.rows) {
    const std::optional<double> gigaops = shown.gigaops();
    if (!gigaops) continue;
    groups[{shown.platform, shown.problem().dtype()}].push_back(&shown);
    intensities.add(shown.problem().arithmetic_intensity());
    rates.add(*gigaops);
  }
  // All charts share their axes, so that they compare at a glance, and each shows its ridge.
  for (const auto& [key, rows] : groups) {
    const std::optional<Roof> roof = roof_of(results.platforms[key.first], key.second);
    if (!roof) continue;
    intensities.add(roof->gigaops / roof->memory / 2);
    intensities.add(roof->gigaops / roof->memory * 2);
    rates.add(roof->gigaops / 3);
    rates.add(roof->gigaops);
  }
  const RateUnit unit(rates.high);
  std::vector<Chart> charts;
  for (const auto& [key, rows] : groups) {
    const Platform& platform = results.platforms[key.first];
    Chart chart{std::string(name_of(key.second)), platform.name,
                log_axis("arithmetic intensity (operations per byte)", intensities.low / 1.5,
                         intensities.high * 1.5, 9),
                log_axis(unit.name, rates.low * unit.per_gigaop / 1.4,
                         rates.high * unit.per_gigaop * 1.4, 9)};
    if (const std::optional<Roof> roof = roof_of(platform, key.second)) {
      chart.layers = roof_layers(*roof, chart.x, unit);
    } else {
      chart.subtitle +=
          platform.name.empty() ? "no roof: peaks not recorded" : "; peaks not recorded";
    }
    add_points(chart, rows, results, unit,
               [](const Problem& problem) { return problem.arithmetic_intensity(); });
    interleave_points(chart);
    charts.push_back(std::move(chart));
  }
  return charts;
}

std::vector<Chart> throughput_charts(const Results& results) {
  std::map<Dtype, RowList> groups;
  Extent sides;
  for (const ShownRow& shown : results.rows) {
    if (!shown.gigaops()) continue;
    groups[shown.problem().dtype()].push_back(&shown);
    sides.add(cube_side(shown.problem()));
  }
  std::vector<Chart> charts;
  for (const auto& [dtype, rows] : groups) {
    Extent rates;
    for (const ShownRow* const shown : rows) rates.add(shown->gigaops().value_or(0));
    const RateUnit unit(rates.high);
    const double low = rates.low * unit.per_gigaop;
    const double high = rates.high * unit.per_gigaop;
    Chart chart{std::string(name_of(dtype)), "", size_axis(sides),
                high > 50 * low ? log_axis(unit.name, low / 1.4, high * 1.4, 8)
                                : linear_axis(unit.name, 0, high * 1.08, 7)};
    add_points(chart, rows, results, unit, cube_side);
    join_cubes(chart, rows);
    interleave_points(chart);
    charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace kb
