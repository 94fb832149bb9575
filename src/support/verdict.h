#pragma once

#include <cstdint>
#include <string_view>

#include "support/estimate.h"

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
  skipped,  // Not ok before, and unsupported or absent now; or replaced by a new default.
};

inline constexpr std::string_view kVerdictNames[] = {
    "newly failing", "missing", "slower", "inconclusive", "still failing",
    "faster",        "fixed",   "added",  "same",         "skipped"};

constexpr std::string_view name_of(Verdict verdict) {
  return kVerdictNames[static_cast<int>(verdict)];
}

std::optional<Verdict> find_verdict(std::string_view name);

// The one rule of significance. Slower, faster, same or inconclusive, for one of `rows` changes in
// time that are judged together.
Verdict judge_change(const Estimate& change, double threshold_percent, int64_t rows);
// Worth measuring again: the estimate exceeds the threshold, or its interval does so by more than
// one percentage point.
bool may_be_slower(const Estimate& change, double threshold_percent);

}  // namespace kb
