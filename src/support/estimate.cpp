#include "support/estimate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "support/statistics.h"

namespace kb {
namespace {

// A fixed error is not estimated from samples, so its degrees of freedom are unlimited.
constexpr double kFullFreedom = 100;

}  // namespace

Estimate Estimate::of(double point, std::optional<double> noise_percent,
                      std::optional<int64_t> processes) {
  const double freedom =
      processes >= kFewestProcesses ? static_cast<double>(*processes - 1) : kFullFreedom;
  const double errors_per_half_width = Estimate{0, 1, freedom}.margin();
  return {std::log(point), std::log1p(noise_percent.value_or(0) / 100) / errors_per_half_width,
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

Estimate Estimate::widened(double systematic_error) const {
  return *this + Estimate{0, systematic_error, kFullFreedom};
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

double Estimate::point() const { return std::exp(value); }
double Estimate::low(double tail) const { return std::exp(value - margin(tail)); }
double Estimate::high(double tail) const { return std::exp(value + margin(tail)); }
double Estimate::noise_percent() const { return 100 * std::expm1(margin()); }

double Estimate::percent() const { return 100 * std::expm1(value); }
double Estimate::low_percent() const { return 100 * std::expm1(value - margin()); }
double Estimate::high_percent() const { return 100 * std::expm1(value + margin()); }

std::string change_text(const Estimate& change) {
  if (change.error == 0) return fmt::format("{:+.1f}%", change.percent());
  return fmt::format("{:+.1f}% ({:+.1f}% to {:+.1f}%)", change.percent(), change.low_percent(),
                     change.high_percent());
}

Estimate mean_of(std::span<const Estimate> estimates) {
  // Rows of one run share a part of their errors, which no number of rows averages away.
  constexpr double kCorrelation = 0.25;
  const auto count = static_cast<double>(estimates.size());
  Estimate sum;
  double errors = 0;
  for (const Estimate& estimate : estimates) {
    sum = sum + estimate;
    errors += estimate.error;
  }
  const double shared_variance =
      kCorrelation * std::max(0.0, errors * errors - sum.error * sum.error);
  return sum.widened(std::sqrt(shared_variance)) / count;
}

}  // namespace kb
