#include "analysis/change.h"

#include <algorithm>
#include <cmath>

#include "machine/machine.h"

namespace kb {
namespace {

// A correction would also cancel the effect of a change of mode, which is the one to be seen.
bool share_mode(const ResultRow& first, const ResultRow& second) {
  return first.threads == second.threads && first.cache == second.cache &&
         first.target == second.target;
}

std::optional<Estimate> change_in_control_ratio(const ResultRow& old_row,
                                                const ResultRow& new_row) {
  if (old_row.control.empty() || old_row.control != new_row.control) return std::nullopt;
  if (!(old_row.control_ratio > 0 && new_row.control_ratio > 0)) return std::nullopt;
  return Estimate::of(*new_row.control_ratio, new_row.control_noise_percent, new_row.processes) -
         Estimate::of(*old_row.control_ratio, old_row.control_noise_percent, old_row.processes);
}

std::optional<Estimate> change_in_cycles(const ResultRow& old_row, const ResultRow& new_row) {
  if (!(old_row.cycles > 0 && new_row.cycles > 0)) return std::nullopt;
  return Estimate::of(*new_row.cycles, new_row.cycles_noise_percent, new_row.processes) -
         Estimate::of(*old_row.cycles, old_row.cycles_noise_percent, old_row.processes);
}

// The control follows the memory as well as the clock, but has noise of its own. The two agree
// unless the memory's speed has changed, and the one that held the row steadier counts for more.
Estimate blend(const Estimate& by_cycles, const Estimate& by_control) {
  const double total = std::hypot(by_cycles.error, by_control.error);
  const double weight = total > 0 ? std::pow(by_cycles.error / total, 2) : 0;
  return {std::lerp(by_cycles.value, by_control.value, weight),
          (by_cycles.error + by_control.error) / 2,
          std::min(by_cycles.freedom, by_control.freedom)};
}

// The systematic error from busy siblings and moved cores. Their state lasts for a whole row, so
// the row's noise does not show it, and the control cancels it only in part.
double error_from_cores(const ResultRow& old_row, const ResultRow& new_row) {
  constexpr double kUncancelledShare = 0.25;
  const bool has_widths =
      old_row.issue_width > 0 && new_row.issue_width > 0 && old_row.host == new_row.host;
  const double by_siblings =
      has_widths ? kUncancelledShare * std::log(*new_row.issue_width / *old_row.issue_width) : 0;
  if (!cores_moved(old_row, new_row)) return std::abs(by_siblings);
  // A call starts its threads and joins them, each in two round trips, and may share data besides.
  constexpr double kRoundTrips = 4;
  constexpr double kErrorBySharing = 0.05;
  const double further = 1e-3 * std::abs(new_row.core_latency_nanoseconds.value_or(0) -
                                         old_row.core_latency_nanoseconds.value_or(0));
  const double shorter = std::min(old_row.microseconds(), new_row.microseconds()).value_or(NAN);
  return std::hypot(by_siblings, std::log1p(kRoundTrips * further / shorter), kErrorBySharing);
}

// As from kernel-bench 0.2.0, whose medians hold every busy spell.
bool is_unprobed(const ResultRow& row) {
  return !row.quiet_samples && row.min_microseconds > 0 && row.median_microseconds > 0;
}

// Of such a row, the least time and the ratio to the control, which was of the best samples, come
// nearest to a quiet time. Either can be far off, so their disagreement widens the interval.
Estimate change_across_methods(const ResultRow& old_row, const ResultRow& new_row,
                               const Estimate& raw, const std::optional<Estimate>& by_control) {
  constexpr double kMostUndershoot = 0.1;  // Of a least time, below the quiet one.
  constexpr double kLeastError = 0.02;
  constexpr double kMostErrorByNoise = 0.05;
  const bool is_old = is_unprobed(old_row);
  const ResultRow& unprobed = is_old ? old_row : new_row;
  const ResultRow& probed = is_old ? new_row : old_row;
  const double spread = std::log(*unprobed.median_microseconds / *unprobed.min_microseconds);
  const double sign = is_old ? 1 : -1;
  const double by_least = raw.value + sign * spread;
  const double other =
      by_control ? by_control->value : by_least - sign * std::min(spread, kMostUndershoot);
  Estimate change = Estimate::of(1, probed.noise_percent, probed.processes);
  change.value = (by_least + other) / 2;
  const double by_noise = std::min(spread / 5, kMostErrorByNoise);
  return change.widened(std::hypot((by_least - other) / 3, by_noise, kLeastError));
}

}  // namespace

bool cores_moved(const ResultRow& old_row, const ResultRow& new_row) {
  return placements_differ(old_row.core_latency_nanoseconds.value_or(0),
                           new_row.core_latency_nanoseconds.value_or(0));
}

Change change_between(const ResultRow& old_row, const ResultRow& new_row, bool correct_drift) {
  // Of a correction: a row follows the clock more faithfully than it follows any other program.
  constexpr double kErrorOfCycles = 0.1;
  constexpr double kErrorOfControl = 0.25;
  const bool has_noise = old_row.noise_percent && new_row.noise_percent;
  const auto time_of = [&](const ResultRow& row) {
    return Estimate::of(row.microseconds().value_or(NAN),
                        has_noise ? row.noise_percent : std::nullopt, row.processes);
  };
  const Estimate raw = time_of(new_row) - time_of(old_row);
  Change change{raw, Basis::none, raw};
  const auto correct = [&](Basis basis, const Estimate& corrected, double error_share) {
    change.basis = basis;
    change.judged = corrected.widened(error_share * std::abs(corrected.value - raw.value));
  };
  const bool corrects = correct_drift && share_mode(old_row, new_row);
  const auto by_cycles = corrects ? change_in_cycles(old_row, new_row) : std::nullopt;
  const auto by_control = corrects ? change_in_control_ratio(old_row, new_row) : std::nullopt;
  if ((is_unprobed(old_row) && new_row.quiet_samples) ||
      (is_unprobed(new_row) && old_row.quiet_samples)) {
    correct(Basis::least_time, change_across_methods(old_row, new_row, raw, by_control), 0);
  } else if (by_cycles) {
    correct(Basis::cycles, by_control ? blend(*by_cycles, *by_control) : *by_cycles,
            kErrorOfCycles);
  } else if (by_control) {
    correct(Basis::control, *by_control, kErrorOfControl);
  }
  if (correct_drift) change.judged = change.judged.widened(error_from_cores(old_row, new_row));
  return change;
}

Verdict Change::verdict(double threshold_percent, int64_t rows) const {
  constexpr double kLeastRawShare = 0.1;
  const Verdict verdict = judge_change(judged, threshold_percent, rows);
  // A correction alone raises no alarm: the time itself must have moved that way.
  const bool is_all_correction = (basis == Basis::cycles || basis == Basis::control) &&
                                 raw.value / judged.value < kLeastRawShare;
  return verdict != Verdict::same && is_all_correction ? Verdict::inconclusive : verdict;
}

}  // namespace kb
