#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace kb {

// Fewer processes cannot show the spread between processes, so a fixed error is assumed.
inline constexpr int kFewestProcesses = 4;

// The logarithm of a time or of a ratio of times, and how well it is known.
struct Estimate {
  double value = 0;
  double error = 0;    // Standard error; 0 if nothing is known of it.
  double freedom = 1;  // Degrees of freedom of `error`.

  // From a row's point estimate, the half-width of its 95% interval, and the processes behind both.
  static Estimate of(double point, std::optional<double> noise_percent,
                     std::optional<int64_t> processes);
  // Of two independent estimates.
  Estimate operator-(const Estimate& other) const;
  Estimate operator+(const Estimate& other) const { return *this - -other; }
  Estimate operator-() const { return {-value, error, freedom}; }
  Estimate operator/(double divisor) const { return {value / divisor, error / divisor, freedom}; }
  // Adds a systematic error, which no number of samples would show.
  Estimate widened(double systematic_error) const;

  // The distance to the one-sided confidence bound at the significance level `tail`.
  double margin(double tail = 0.025) const;
  // The point estimate of the time or ratio itself, and its bounds.
  double point() const;
  double low(double tail = 0.025) const;
  double high(double tail = 0.025) const;
  double noise_percent() const;
  // As a change in percent, with its 95% interval.
  double percent() const;
  double low_percent() const;
  double high_percent() const;
};

// "+11.1% (+10.1% to +12.1%)", or without the interval if nothing is known of it.
std::string change_text(const Estimate& change);

// The geometric mean of one or more estimates.
Estimate mean_of(std::span<const Estimate> estimates);

}  // namespace kb
