#pragma once

#include <cstdint>
#include <optional>

namespace kb {

// The logarithm of a time or of a ratio of times, and how well it is known.
struct Estimate {
  double value = 0;
  double error = 0;    // Standard error; 0 if nothing is known of it.
  double freedom = 1;  // Degrees of freedom of `error`.

  static double freedom_of(std::optional<int64_t> processes);
  // From a row's figure, the half-width of its 95% interval, and the processes behind both.
  static Estimate of(double figure, std::optional<double> noise_percent,
                     std::optional<int64_t> processes);
  // Of two independent estimates.
  Estimate operator-(const Estimate& other) const;
  Estimate operator+(const Estimate& other) const {
    return *this - Estimate{-other.value, other.error, other.freedom};
  }
  Estimate operator/(double divisor) const { return {value / divisor, error / divisor, freedom}; }

  // How far the truth lies on one side with probability `tail`.
  double margin(double tail = 0.025) const;
  // As the time or ratio itself, with its bounds.
  double figure() const;
  double low(double tail = 0.025) const;
  double high(double tail = 0.025) const;
  double noise_percent() const;
  // As a change in percent, with its 95% interval.
  double percent() const;
  double low_percent() const;
  double high_percent() const;
};

}  // namespace kb
