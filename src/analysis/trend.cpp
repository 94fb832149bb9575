#include "analysis/trend.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "analysis/change.h"
#include "records/identity.h"
#include "support/statistics.h"

namespace kb {
namespace {

// Finds where a series of logarithms may move from one level to another, by binary segmentation.
struct Levels {
  std::vector<double> values;
  double scatter = 0;  // Of one value about its level.
  std::set<size_t> starts = {0};

  std::vector<size_t> bounds() const {
    std::vector<size_t> places(starts.begin(), starts.end());
    places.push_back(values.size());
    return places;
  }

  size_t typical(size_t first, size_t end) const {
    std::vector<size_t> places(end - first);
    std::iota(places.begin(), places.end(), first);
    std::ranges::stable_sort(places, {}, [this](size_t place) { return values[place]; });
    return places[places.size() / 2];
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

  // Places each split again between its neighbours: steps that were found later had biased it.
  void settle() {
    std::vector<size_t> places = bounds();
    for (size_t i = 1; i + 1 < places.size(); ++i) {
      places[i] = best_split(places[i - 1], places[i + 1]);
    }
    starts = {places.begin(), places.end() - 1};
  }
};

Levels levels_of(std::span<Trend::Point* const> points) {
  constexpr double kLeastScatter = 0.003;
  constexpr double kMedianGapPerScatter = 0.954;  // For normal values.
  Levels levels;
  std::vector<double> errors;
  std::vector<double> gaps;
  for (const Trend::Point* point : points) {
    const Estimate change = change_between(*points.front()->row, *point->row).judged;
    if (!errors.empty()) gaps.push_back(std::abs(change.value - levels.values.back()));
    levels.values.push_back(change.value);
    errors.push_back(change.error / std::sqrt(2));
  }
  // Among fewer gaps, a real step could be the median.
  levels.scatter = std::max(
      {kLeastScatter, median(errors), gaps.size() >= 3 ? median(gaps) / kMedianGapPerScatter : 0});
  levels.split(0, points.size());
  levels.settle();
  return levels;
}

const Judgement* judgement_in(const StoredRun& run, const Trend& trend) {
  const auto found = run.record.judgements.find(trend.identity);
  return found != run.record.judgements.end() ? &found->second : nullptr;
}

void mark_changes(Trend& trend, std::span<const StoredRun> runs, int64_t rows) {
  // By the run that a sweep dated a slowdown to: the latest judgement of that slowdown.
  std::map<std::string_view, const Judgement*> dated;
  std::vector<Trend::Point*> points;
  for (Trend::Point& point : trend.points) {
    if (!point.row->microseconds()) continue;
    points.push_back(&point);
    const auto& slower = runs[point.run].record.slower_since;
    if (const auto since = slower.find(trend.identity); since != slower.end()) {
      dated[since->second] = judgement_in(runs[point.run], trend);
    }
  }
  if (points.size() < 2) return;
  Levels levels = levels_of(points);
  for (size_t i = 0; i < points.size(); ++i) {
    if (dated.contains(runs[points[i]->run].name)) levels.starts.insert(i);
  }

  // The reference moves only with a mark, so that creep is marked once it adds up.
  const std::vector<size_t> bounds = levels.bounds();
  const ResultRow* reference = points[levels.typical(0, bounds[1])]->row;
  std::string_view last_mark;
  for (size_t i = 1; i + 1 < bounds.size(); ++i) {
    Trend::Point& start = *points[bounds[i]];
    const StoredRun& run = runs[start.run];
    const ResultRow* const typical = points[levels.typical(bounds[i], bounds[i + 1])]->row;
    const Change change = change_between(*reference, *typical);
    const Judgement* const judgement = judgement_in(run, trend);
    const Verdict verdict =
        change.verdict(judgement ? judgement->threshold_percent : kDefaultThresholdPercent, rows);
    // Where a sweep has judged the same step, its verdict stands.
    const bool is_overruled = judgement != nullptr && judgement->baseline >= last_mark;
    if (const auto found = dated.find(run.name); found != dated.end()) {
      start.change_percent = (found->second ? found->second->change : change.judged).percent();
    } else if (verdict == Verdict::faster || (verdict == Verdict::slower && !is_overruled)) {
      start.change_percent = change.judged.percent();
    } else {
      continue;
    }
    reference = typical;
    last_mark = run.name;
  }
}

}  // namespace

std::vector<Trend> find_trends(std::span<const StoredRun> runs) {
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
  for (Trend& trend : trends) mark_changes(trend, runs, std::ssize(trends));
  return trends;
}

}  // namespace kb
