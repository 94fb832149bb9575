#include "support/estimate.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/statistics.h"

namespace kb {
namespace {

// A single process has a fixed noise floor, which is no estimate and has no freedom to run out of.
constexpr double kFullFreedom = 100;

}  // namespace

double Estimate::freedom_of(std::optional<int64_t> processes) {
  return processes > 1 ? static_cast<double>(*processes - 1) : kFullFreedom;
}

Estimate Estimate::of(double figure, std::optional<double> noise_percent,
                      std::optional<int64_t> processes) {
  const double freedom = freedom_of(processes);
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

double Estimate::figure() const { return std::exp(value); }
double Estimate::low(double tail) const { return std::exp(value - margin(tail)); }
double Estimate::high(double tail) const { return std::exp(value + margin(tail)); }
double Estimate::noise_percent() const { return 100 * std::expm1(margin()); }

double Estimate::percent() const { return 100 * std::expm1(value); }
double Estimate::low_percent() const { return 100 * std::expm1(value - margin()); }
double Estimate::high_percent() const { return 100 * std::expm1(value + margin()); }

}  // namespace kb
