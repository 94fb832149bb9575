#include "support/verdict.h"

#include <algorithm>
#include <cmath>

namespace kb {
namespace {

// The chance that any of the rows is called slower when each has slowed by exactly the threshold.
// With no change at all, it is far smaller.
constexpr double kFalseAlarmChance = 0.05;

}  // namespace

std::optional<Verdict> find_verdict(std::string_view name) {
  const auto* const found = std::ranges::find(kVerdictNames, name);
  if (found == std::end(kVerdictNames)) return std::nullopt;
  return static_cast<Verdict>(found - std::begin(kVerdictNames));
}

Verdict judge_change(const Estimate& change, double threshold_percent, int64_t rows) {
  constexpr double kRounding = 1e-12;  // A change of exactly the threshold does not exceed it.
  const double limit = std::log1p(threshold_percent / 100) + kRounding;
  const double size = std::abs(change.value);
  // Never less strict than the 95% interval that is shown beside the verdict.
  const double tail = kFalseAlarmChance / static_cast<double>(std::max<int64_t>(2, rows));
  if (size - change.margin(tail) > limit) {
    return change.value > 0 ? Verdict::slower : Verdict::faster;
  }
  // More rows give more chances of a false alarm, but not of a false "all the same".
  return size + change.margin() <= limit ? Verdict::same : Verdict::inconclusive;
}

bool may_be_slower(const Estimate& change, double threshold_percent) {
  return change.percent() > threshold_percent || change.high_percent() > threshold_percent + 1;
}

}  // namespace kb
