#include "analysis/verdict.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/statistics.h"

namespace kb {
namespace {

// The chance that any of the rows is called slower when each has slowed by exactly the threshold.
// With no change at all, it is far smaller.
constexpr double kFalseAlarmChance = 0.05;

// A single process has a fixed noise floor, which is no estimate and has no freedom to run out of.
constexpr double kFullFreedom = 100;

}  // namespace

Estimate Estimate::of(double figure, std::optional<double> noise_percent,
                      std::optional<int64_t> processes) {
  const double freedom = processes > 1 ? static_cast<double>(*processes - 1) : kFullFreedom;
  const double errors_per_half_width = Estimate{0, 1, freedom}.margin();
  return {std::log(figure), std::log1p(noise_percent.value_or(0) / 100) / errors_per_half_width,
          freedom};
}

Estimate Estimate::operator-(const Estimate& other) const {
  const double variance = error * error + other.error * other.error;
  if (variance == 0) return {value - other.value};
  // Welch and Satterthwaite.
  const double share = error * error / variance;
  return {value - other.value, std::sqrt(variance),
          1 / (share * share / freedom + (1 - share) * (1 - share) / other.freedom)};
}

double Estimate::margin(double tail) const {
  if (error == 0) return 0;
  // A quantile costs more than reading a row.
  thread_local std::map<std::pair<double, double>, double> quantiles;
  const double rounded = std::round(4 * std::clamp(freedom, 1.0, kFullFreedom)) / 4;
  const auto [quantile, is_new] = quantiles.try_emplace({tail, rounded});
  if (is_new) quantile->second = t_critical(tail, rounded);
  return error * quantile->second;
}

double Estimate::percent() const { return 100 * std::expm1(value); }
double Estimate::low_percent() const { return 100 * std::expm1(value - margin()); }
double Estimate::high_percent() const { return 100 * std::expm1(value + margin()); }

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
