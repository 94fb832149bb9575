#include "analysis/change.h"

#include <algorithm>
#include <cmath>

#include "machine/machine.h"

namespace kb {
namespace {

// A control cancels whatever slows both it and the row, which a change of mode would too.
bool share_control(const ResultRow& first, const ResultRow& second) {
  return !first.control.empty() && first.control == second.control && first.control_ratio > 0 &&
         second.control_ratio > 0 && first.threads == second.threads &&
         first.cache == second.cache && first.target == second.target;
}

// A control follows the clock speed faithfully. When it moves by tens of percent something else has
// happened, such as a neighbour taking the shared cache, and the row may have felt none of that.
double doubt_in_correction(const Change& change) {
  constexpr double kTrusted = 0.15;
  constexpr double kWhollyDoubtful = 0.4;
  const double correction = change.judged().value - change.raw.value;
  return correction *
         std::clamp((std::abs(correction) - kTrusted) / (kWhollyDoubtful - kTrusted), 0.0, 1.0);
}

// Threads that are further apart wait longer at each barrier and for each line that they share.
// The figures are fitted to what oneDNN lost between near and far cores of an EPYC, from 32^3 to
// 1024^3.
double doubt_in_placement(const ResultRow& old_row, const ResultRow& new_row,
                          const Change& change) {
  constexpr double kRoundTripsPerCall = 10;
  constexpr double kBytesPerRoundTrip = 25'000;
  if (!cores_moved(old_row, new_row)) return 0;
  const double further = 1e-3 * (new_row.core_latency_nanoseconds.value_or(0) -
                                 old_row.core_latency_nanoseconds.value_or(0));
  const double trips = kRoundTripsPerCall + new_row.entry.problem.bytes() / kBytesPerRoundTrip;
  const double shorter = std::min(change.old_microseconds, change.new_microseconds);
  return std::copysign(std::log1p(std::abs(further) * trips / shorter), further);
}

}  // namespace

bool cores_moved(const ResultRow& old_row, const ResultRow& new_row) {
  return placements_differ(old_row.core_latency_nanoseconds.value_or(0),
                           new_row.core_latency_nanoseconds.value_or(0));
}

Change change_between(const ResultRow& old_row, const ResultRow& new_row, bool correct_drift) {
  const bool has_medians = old_row.median_microseconds > 0 && new_row.median_microseconds > 0;
  const bool has_noise = old_row.noise_percent && new_row.noise_percent;
  const auto time_of = [&](const ResultRow& row) {
    return (has_medians ? row.median_microseconds : row.mean_microseconds).value_or(NAN);
  };
  const auto raw = [&](const ResultRow& row) {
    return Estimate::of(time_of(row), has_noise ? row.noise_percent : std::nullopt, row.processes);
  };
  const auto corrected = [](const ResultRow& row) {
    return Estimate::of(row.control_ratio.value_or(NAN), row.control_noise_percent, row.processes);
  };
  Change change{time_of(old_row), time_of(new_row), raw(new_row) - raw(old_row)};
  if (correct_drift && share_control(old_row, new_row)) {
    change.corrected = corrected(new_row) - corrected(old_row);
  }
  const double placement = correct_drift ? doubt_in_placement(old_row, new_row, change) : 0;
  for (const double doubt : {doubt_in_correction(change), placement}) {
    (doubt > 0 ? change.inflation : change.deflation) += std::abs(doubt);
  }
  return change;
}

Verdict Change::verdict(double threshold_percent, int64_t rows) const {
  const Verdict at_least = judge_change(least(), threshold_percent, rows);
  return at_least == judge_change(most(), threshold_percent, rows) ? at_least
                                                                   : Verdict::inconclusive;
}

}  // namespace kb
