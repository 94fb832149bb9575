#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kb {

inline constexpr double kDefaultThresholdPercent = 5;

// Worst first.
enum class Verdict {
  newly_failing,
  missing,
  slower,
  inconclusive,
  still_failing,
  faster,
  fixed,
  added,
  same,
  skipped,  // Not ok before, and unsupported or absent now.
};

inline constexpr std::string_view kVerdictNames[] = {
    "newly failing", "missing", "slower", "inconclusive", "still failing",
    "faster",        "fixed",   "added",  "same",         "skipped"};

constexpr std::string_view name_of(Verdict verdict) {
  return kVerdictNames[static_cast<int>(verdict)];
}

// The logarithm of a time or of a ratio of times, and how well it is known.
struct Estimate {
  double value = 0;
  double error = 0;    // Standard error; 0 if nothing is known of it.
  double freedom = 1;  // Degrees of freedom of `error`.

  // From a row's figure, the half-width of its 95% interval, and the processes behind both.
  static Estimate of(double figure, std::optional<double> noise_percent,
                     std::optional<int64_t> processes);
  Estimate operator-(const Estimate& other) const;  // Of two independent estimates.

  // How far the truth lies on one side with probability `tail`.
  double margin(double tail = 0.025) const;
  // As a change in percent, with its 95% interval.
  double percent() const;
  double low_percent() const;
  double high_percent() const;
};

// Slower, faster, same or inconclusive, for one of `rows` changes in time that are judged together.
Verdict judge_change(const Estimate& change, double threshold_percent, int64_t rows);

}  // namespace kb
