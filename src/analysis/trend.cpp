#include "analysis/trend.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/change.h"
#include "records/result_csv.h"
#include "support/statistics.h"

namespace kb {
namespace {

double median_time(const ResultRow& row) {
  return row.median_microseconds > 0 ? *row.median_microseconds : row.mean_microseconds.value_or(1);
}

// A ratio to the control becomes a time again through the control's usual time.
std::vector<Trend::Point> without_drift(std::vector<Trend::Point> points) {
  std::map<std::string_view, std::vector<Trend::Point*>> by_control;
  for (Trend::Point& point : points) {
    if (point.microseconds && point.row->control_ratio > 0) {
      by_control[point.row->control].push_back(&point);
    }
  }
  const auto ratio = [](const Trend::Point* point) {
    return point->row->control_ratio.value_or(1);
  };
  for (const auto& [control, sharers] : by_control) {
    std::vector<double> control_times;
    for (const Trend::Point* point : sharers) {
      control_times.push_back(median_time(*point->row) / ratio(point));
    }
    const double usual = median(control_times);
    for (Trend::Point* point : sharers) {
      point->microseconds = ratio(point) * usual;
      point->noise_percent = point->row->control_noise_percent;
    }
  }
  return points;
}

double roughness_of(const std::vector<Trend::Point>& points) {
  double sum = 0;
  std::optional<double> last;
  for (const Trend::Point& point : points) {
    if (!point.microseconds) continue;
    if (last) sum += std::abs(std::log(*point.microseconds / *last));
    last = point.microseconds;
  }
  return sum;
}

void fill_times(Trend& trend) {
  for (Trend::Point& point : trend.points) {
    if (point.row->status != Status::ok) continue;
    point.microseconds = median_time(*point.row);
    point.noise_percent = point.row->noise_percent;
  }
  // A control that feels what this row does not, such as a shared cache, only adds noise. The
  // margin is for a real slowdown that the drift happens to hide.
  constexpr double kClearlyRougher = 1.5;
  constexpr size_t kEnoughRuns = 4;
  std::vector<Trend::Point> corrected = without_drift(trend.points);
  if (corrected.size() < kEnoughRuns ||
      roughness_of(corrected) <= kClearlyRougher * roughness_of(trend.points)) {
    trend.points = std::move(corrected);
  }
}

// Finds where a series of logarithms moves from one level to another, by binary segmentation.
struct Levels {
  std::vector<double> values;
  double scatter = 0;  // Of one value about its level.
  double least_step = 0;
  std::set<size_t> starts = {0};

  std::vector<size_t> bounds() const {
    std::vector<size_t> places(starts.begin(), starts.end());
    places.push_back(values.size());
    return places;
  }

  double level(size_t first, size_t end) const {
    return median({values.begin() + first, values.begin() + end});
  }

  // Where the range's largest step is; `first` if none stands out from the scatter.
  size_t best_split(size_t first, size_t end) const {
    constexpr double kScatters = 4.5;
    double total = 0;
    for (size_t i = first; i < end; ++i) total += values[i];
    double before = 0;
    double best_score = kScatters * scatter;
    size_t best = first;
    for (size_t at = first + 1; at < end; ++at) {
      before += values[at - 1];
      const auto left = static_cast<double>(at - first);
      const auto right = static_cast<double>(end - at);
      const double step = std::abs((total - before) / right - before / left);
      const double score = step / std::sqrt(1 / left + 1 / right);
      if (score > best_score) std::tie(best_score, best) = std::pair(score, at);
    }
    return best;
  }

  void split(size_t first, size_t end) {
    const size_t best = best_split(first, end);
    if (best == first) return;
    starts.insert(best);
    split(first, best);
    split(best, end);
  }

  // An early split was pulled aside by the steps that were found only after it.
  void settle() {
    std::vector<size_t> places = bounds();
    for (size_t i = 1; i + 1 < places.size(); ++i) {
      places[i] = best_split(places[i - 1], places[i + 1]);
    }
    starts = {places.begin(), places.end() - 1};
  }

  // Steps within the threshold join the level before them, so that creep is marked once it adds up.
  void drop_small_steps() {
    double reference = 0;
    for (auto start = starts.begin(); start != starts.end();) {
      const auto next = std::next(start);
      const double here = level(*start, next == starts.end() ? values.size() : *next);
      const bool stays = *start == 0 || std::abs(here - reference) > least_step;
      if (stays) reference = here;
      start = stays ? next : starts.erase(start);
    }
  }
};

// The larger of what the rows say of themselves and what neighbouring runs show.
double scatter_of(std::span<Trend::Point* const> points, std::span<const double> values) {
  constexpr double kLeast = 0.003;
  constexpr double kMedianGapPerScatter = 0.954;  // For normal values.
  std::vector<double> errors;
  std::vector<double> gaps;
  for (size_t i = 0; i < points.size(); ++i) {
    errors.push_back(Estimate::of(1, points[i]->noise_percent, points[i]->row->processes).error);
    if (i > 0) gaps.push_back(std::abs(values[i] - values[i - 1]));
  }
  // Among fewer gaps, a real step could be the median.
  return std::max(
      {kLeast, median(errors), gaps.size() >= 3 ? median(gaps) / kMedianGapPerScatter : 0});
}

void mark_changes(Trend& trend, std::span<const StoredRun> runs, double threshold_percent) {
  std::set<std::string_view> named_by_sweeps;
  std::vector<Trend::Point*> points;
  Levels levels{.least_step = std::log1p(threshold_percent / 100)};
  for (Trend::Point& point : trend.points) {
    if (!point.microseconds) continue;
    points.push_back(&point);
    levels.values.push_back(std::log(*point.microseconds));
    const auto& slower = runs[point.run].slower_since;
    if (const auto since = slower.find(trend.identity); since != slower.end()) {
      named_by_sweeps.insert(since->second);
    }
  }
  if (points.size() < 2) return;
  levels.scatter = scatter_of(points, levels.values);
  levels.split(0, points.size());
  levels.settle();
  levels.drop_small_steps();
  std::erase_if(levels.starts,
                [&](size_t start) {  // What the machine's state explains is no change.
                  if (start == 0) return false;
                  const Change step = change_between(*points[start - 1]->row, *points[start]->row);
                  const double size = step.judged().value;
                  return (size > 0 ? step.inflation : step.deflation) > 0.75 * std::abs(size);
                });
  for (size_t i = 0; i < points.size(); ++i) {
    if (named_by_sweeps.contains(runs[points[i]->run].name)) levels.starts.insert(i);
  }

  const std::vector<size_t> bounds = levels.bounds();
  for (size_t i = 1; i + 1 < bounds.size(); ++i) {
    const double step =
        levels.level(bounds[i], bounds[i + 1]) - levels.level(bounds[i - 1], bounds[i]);
    points[bounds[i]]->change_percent = Estimate{step}.percent();
  }
}

}  // namespace

std::vector<Trend> find_trends(std::span<const StoredRun> runs, double threshold_percent) {
  std::vector<Trend> trends;
  std::unordered_map<std::string, size_t> places;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const ResultFile& file : runs[run].files) {
      for (const ResultRow& row : file.rows) {
        const auto [place, is_new] = places.try_emplace(identity_of(row), trends.size());
        auto& points =
            (is_new ? trends.emplace_back(Trend{place->first}) : trends[place->second]).points;
        if (points.empty() || points.back().run != run) points.push_back({run, &row});
      }
    }
  }
  for (Trend& trend : trends) {
    fill_times(trend);
    mark_changes(trend, runs, threshold_percent);
  }
  return trends;
}

}  // namespace kb
