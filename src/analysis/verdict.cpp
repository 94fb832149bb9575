#include "analysis/verdict.h"

#include <cmath>

namespace kb {
namespace {

// The chance that any of the rows is called slower when each has slowed by exactly the threshold.
// With no change at all, it is far smaller.
constexpr double kFalseAlarmChance = 0.05;

}  // namespace

Verdict judge_change(const Estimate& change, double threshold_percent, int64_t rows) {
  constexpr double kRounding = 1e-12;  // A change of exactly the threshold does not exceed it.
  const double limit = std::log1p(threshold_percent / 100) + kRounding;
  const double size = std::abs(change.value);
  if (size - change.margin(kFalseAlarmChance / static_cast<double>(rows)) > limit) {
    return change.value > 0 ? Verdict::slower : Verdict::faster;
  }
  // More rows give more chances of a false alarm, but not of a false "all the same".
  return size + change.margin() <= limit ? Verdict::same : Verdict::inconclusive;
}

}  // namespace kb
