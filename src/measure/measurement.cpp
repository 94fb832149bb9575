#include "measure/measurement.h"

#include <algorithm>

#include "support/statistics.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr double kErrorsPerMargin = 1.96;

// The extra time of each sample that held a slow call. Interrupts are too short to count.
std::vector<double> slow_call_excesses(const Rounds& rounds) {
  constexpr double kLeastSeconds = 200e-6;
  constexpr double kLeastShare = 1;
  std::vector<double> excesses;
  const double usual = estimate_time(rounds).point();
  for (const Sample& sample : all_samples(rounds)) {
    const double excess = (sample.seconds - usual) * static_cast<double>(sample.calls);
    if (excess > kLeastSeconds && sample.seconds > (1 + kLeastShare) * usual) {
      excesses.push_back(excess);
    }
  }
  return excesses;
}

// Slow calls that the machine causes show in the control too.
std::string note_on_tail(const Rounds& rounds, const Rounds* control) {
  const std::vector<double> excesses = slow_call_excesses(rounds);
  constexpr double kBeyondInterrupts = 1e-3;
  const size_t by_chance = control != nullptr ? 3 * slow_call_excesses(*control).size() : 0;
  if (excesses.size() < by_chance + 2) return "";
  if (excesses.size() < by_chance + 4 && median(excesses) < kBeyondInterrupts) return "";
  return fmt::format("an occasional slow call: {} of {} samples took about {} longer",
                     excesses.size(), all_samples(rounds).size(),
                     format_duration(median(excesses)));
}

// Adds the systematic error between runs. Some causes of the spread between processes, such as
// physical memory and neighbours, last for a whole run.
Estimate between_runs(const Estimate& estimate, int64_t processes, const Control& control,
                      double other_error) {
  const double lasting_share = control.stays_in_l2() ? 0.5 : 0.75;
  const double spread = processes < kFewestProcesses ? 0 : estimate.error * std::sqrt(processes);
  return estimate.widened(std::hypot(lasting_share * spread, control.unseen_drift, other_error));
}

void describe_samples(Measurement& m, const Rounds& kept, bool is_quiet,
                      const QuietStandard& standard) {
  const std::vector<Sample> samples = all_samples(kept);
  std::vector<double> seconds;
  std::vector<double> widths;
  for (const Sample& sample : samples) {
    seconds.push_back(sample.seconds);
    if (sample.threads > 0) widths.push_back(sample.issue_width);
    m.quiet_samples += is_quiet && standard.disturbance_of(sample, 0) == Disturbance::none ? 1 : 0;
  }
  std::ranges::sort(seconds);
  m.mean_seconds = mean(seconds);
  m.min_seconds = seconds.front();
  m.tail_seconds = seconds[seconds.size() * 99 / 100];
  m.samples = std::ssize(seconds);
  m.processes = std::ssize(kept);
  if (!widths.empty()) m.issue_width = median(widths);
}

}  // namespace

std::vector<Measurement> summarise(const Contest& contest, const KeptSamples& kept,
                                   const std::optional<Control>& control,
                                   const QuietStandard& standard) {
  const bool has_control = control && contest.contestants.back().ok() && !kept.rounds.empty();
  const Rounds* const beside = has_control ? &kept.rounds.back() : nullptr;
  // A time may be too long by all that the probes lost. In a ratio, a busy sibling mostly cancels.
  const double time_error = (kept.width_lost + kept.time_lost) / kErrorsPerMargin;
  const double ratio_error = kept.time_lost / kErrorsPerMargin;
  constexpr double kUncancelledShare = 0.08;

  std::vector<Measurement> measurements;
  auto next = kept.rounds.begin();
  for (const Contestant& contestant : contest.contestants) {
    if (contestant.is_control) continue;
    Measurement& m = measurements.emplace_back(Measurement{contestant.outcome});
    if (!contestant.ok()) continue;
    const SlowTurns& slow = kept.slow_turns[next - kept.rounds.begin()];
    const Rounds& rounds = *next++;
    m.checking_seconds = contestant.checking_seconds;
    for (const Sample& sample : all_samples(contestant.rounds)) {
      ++m.taken[static_cast<int>(standard.disturbance_of(sample))];
    }
    describe_samples(m, rounds, kept.is_quiet(), standard);
    m.seconds = estimate_time(rounds).widened(std::hypot(time_error, slow.error()));
    if (kept.is_quiet()) m.outcome.note = join_notes(m.outcome.note, note_on_tail(rounds, beside));
    if (slow.share_dropped > 0) {
      m.outcome.note = join_notes(
          m.outcome.note,
          fmt::format(
              "two speeds: {:.0f}% of its turns took {:.2f} times as long, and are left out",
              100 * slow.share_dropped, slow.slowdown));
    }
    if (measurements.size() > 1 && contest.contestants.front().ok()) {
      m.speedup =
          estimate_ratio(kept.rounds.front(), rounds)
              .widened(std::hypot(ratio_error, slow.error(), kept.slow_turns.front().error()));
    }
    // A longer call is bound by arithmetic or memory, wherever its threads lie.
    const double latency = median_core_latency(rounds);
    if (latency > 0 && m.seconds.point() <= kLongestQuietCall) m.core_latency_seconds = latency;
    if (beside == nullptr) continue;

    m.control = control->name();
    m.control_ratio =
        between_runs(estimate_ratio(rounds, *beside), m.processes, *control,
                     std::hypot(ratio_error, kUncancelledShare * kept.width_lost, slow.error()));
    if (kept.is_quiet() && contest.sampler.seeks_quiet()) {
      m.cycles =
          between_runs(estimate_cycles(rounds, *beside), m.processes, *control, slow.error());
    }
  }
  return measurements;
}

}  // namespace kb
