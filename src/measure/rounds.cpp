#include "measure/rounds.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/statistics.h"

namespace kb {
namespace {

// With too few processes to measure the spread between them, each is assumed to have this error.
constexpr double kTimeErrorOfOneProcess = 0.025;
constexpr double kRatioErrorOfOneProcess = 0.015;
// The method's own systematic error, which processes that agree exactly still have.
constexpr double kLeastError = 0.001;

std::vector<Rounds> without(std::span<const Rounds> contestants,
                            const std::function<bool(const Sample&)>& is_disturbed) {
  std::vector<Rounds> rest(contestants.begin(), contestants.end());
  for (Rounds& rounds : rest) {
    for (std::vector<Sample>& round : rounds) std::erase_if(round, is_disturbed);
  }
  return rest;
}

// Those in which every contestant has `least` samples.
std::vector<Rounds> common_rounds(std::vector<Rounds> contestants, size_t least) {
  for (size_t round = contestants.front().size(); round-- > 0;) {
    const auto has_enough = [&](const Rounds& rounds) { return rounds[round].size() >= least; };
    if (std::ranges::all_of(contestants, has_enough)) continue;
    for (Rounds& rounds : contestants) rounds.erase(rounds.begin() + round);
  }
  return contestants;
}

// A backend whose time is about another's slow one may be the same kernel, stuck at that speed.
void share_suspicion(KeptSamples& kept, size_t backends) {
  for (size_t sure = 0; sure < backends && kept.clean_rounds > 0; ++sure) {
    const SlowTurns known = kept.slow_turns[sure];
    for (size_t other = 0; other < backends && known.share_dropped > 0; ++other) {
      const double ratio = estimate_ratio(kept.rounds[other], kept.rounds[sure]).point();
      if (ratio > 1.02 && ratio < 1.05 * known.slowdown) kept.slow_turns[other].inherit(known);
    }
  }
}

KeptSamples quiet_rounds(std::span<const Rounds> contestants, const QuietStandard& standard,
                         double core_latency, const SampleChoice& choice) {
  std::vector<Rounds> quiet = without(contestants, [&](const Sample& sample) {
    return standard.disturbance_of(sample, core_latency) != Disturbance::none;
  });
  KeptSamples kept;
  for (Rounds& rounds : quiet) {
    kept.slow_turns.push_back(choice.follows_clock ? drop_slow_turns(rounds) : SlowTurns());
  }
  kept.rounds = common_rounds(std::move(quiet), kQuietSamplesPerRound);
  kept.clean_rounds = std::ssize(kept.rounds.front());
  share_suspicion(kept, contestants.size() - (choice.has_control ? 1 : 0));
  return kept;
}

// Accepts a little more lost time if that keeps enough processes.
std::vector<Rounds> least_interrupted_rounds(std::span<const Rounds> contestants) {
  constexpr double kLittle = 4 * kMostLostShare;
  const size_t enough = std::min<size_t>(kFewestProcesses, contestants.front().size());
  for (double share = kMostLostShare;; share *= 2) {
    std::vector<Rounds> kept = common_rounds(
        without(contestants, [share](const Sample& sample) { return sample.lost_share > share; }),
        1);
    if (kept.front().size() >= (share == kLittle ? 1 : enough)) return kept;
  }
}

// The round trip between the cores in the samples that found them moved; 0 if none did.
double unusual_latency(std::span<const Rounds> contestants, const QuietStandard& standard) {
  const auto has_not_moved = [&](const Sample& sample) {
    return standard.disturbance_of(sample) != Disturbance::moved_cores;
  };
  Rounds moved;
  for (const Rounds& rounds : without(contestants, has_not_moved)) {
    moved.push_back(all_samples(rounds));
  }
  return median_core_latency(moved);
}

void estimate_losses(KeptSamples& kept, const QuietStandard& standard) {
  constexpr double kMostLostWidth = 0.7;  // A sibling takes at most half.
  std::vector<double> widths_lost;
  double lost_share = 0;
  for (const Rounds& rounds : kept.rounds) {
    std::vector<double> shares;
    for (const Sample& sample : all_samples(rounds)) {
      shares.push_back(sample.lost_share);
      if (sample.threads == 0) continue;
      const double quiet = standard.issue_width(sample.threads);
      const bool is_busy = standard.is_busy(sample);
      widths_lost.push_back(!is_busy    ? 0
                            : quiet > 0 ? std::log(quiet / sample.issue_width)
                                        : kMostLostWidth / 2);
    }
    lost_share = std::max(lost_share, median(shares));
  }
  if (!widths_lost.empty()) kept.width_lost = std::min(kMostLostWidth, median(widths_lost));
  if (lost_share > kMostLostShare) kept.time_lost = -std::log1p(-std::min(0.9, lost_share));
}

std::vector<double> log_times(const std::vector<Sample>& samples) {
  std::vector<double> logs(samples.size());
  std::ranges::transform(samples, logs.begin(), [](Sample one) { return std::log(one.seconds); });
  return logs;
}

double error_of_mean(const std::vector<double>& values) {
  return values.size() > 1 ? standard_deviation(values) / std::sqrt(values.size()) : 0;
}

// The rounds' medians with `trimmed` at each end winsorised, and their trimmed mean.
std::pair<std::vector<double>, double> winsorised_medians(const Rounds& rounds, size_t trimmed) {
  std::vector<double> medians;
  for (const std::vector<Sample>& round : rounds) medians.push_back(median(log_times(round)));
  std::vector<double> sorted = medians;
  std::ranges::sort(sorted);
  const std::span rest = std::span(sorted).subspan(trimmed, sorted.size() - 2 * trimmed);
  for (double& value : medians) value = std::clamp(value, rest.front(), rest.back());
  return {medians, mean(rest)};
}

// Yuen's paired test for trimmed means, so that one odd process does not decide.
Estimate estimate(const Rounds& numerator, const Rounds& denominator, double error_of_one_process) {
  const size_t count = numerator.size();
  const size_t trimmed = count / 8;
  auto [differences, above] = winsorised_medians(numerator, trimmed);
  const auto [lower, below] = winsorised_medians(denominator, trimmed);
  std::ranges::transform(differences, lower, differences.begin(), std::minus());
  const auto rest = static_cast<double>(count - 2 * trimmed);
  if (count >= kFewestProcesses) {
    const double error =
        standard_deviation(differences) * std::sqrt((count - 1) / rest / (rest - 1));
    return Estimate{above - below, error, rest - 1}.widened(kLeastError);
  }
  const double spread = count > 1 ? error_of_mean(differences)
                                  : std::hypot(error_of_mean(log_times(numerator.front())),
                                               error_of_mean(log_times(denominator.front())));
  return Estimate{above - below}.widened(
      std::hypot(spread, error_of_one_process / std::sqrt(rest)));
}

}  // namespace

KeptSamples keep_samples(std::span<const Rounds> contestants, const QuietStandard& standard,
                         const SampleChoice& choice) {
  using enum SampleChoice::Keep;
  KeptSamples kept;
  if (choice.keep == quiet) {
    kept = quiet_rounds(contestants, standard, standard.core_latency(), choice);
    if (const double latency = unusual_latency(contestants, standard); latency > 0) {
      KeptSamples other = quiet_rounds(contestants, standard, latency, choice);
      const int64_t usual_rounds = kept.clean_rounds;
      if (other.clean_rounds > usual_rounds &&
          (choice.any_placement || usual_rounds < kFewestProcesses)) {
        std::swap(kept, other);
      }
      if (!choice.any_placement) kept.clean_rounds = usual_rounds;
      // A kernel that has two speeds at one placement has them at the other.
      for (size_t i = 0; i < contestants.size(); ++i) {
        kept.slow_turns[i].inherit(other.slow_turns[i]);
      }
    }
  }
  if (kept.rounds.empty() || kept.rounds.front().empty()) {
    kept.rounds = choice.keep == everything ? std::vector(contestants.begin(), contestants.end())
                                            : least_interrupted_rounds(contestants);
    kept.slow_turns.assign(contestants.size(), {});
  }
  estimate_losses(kept, standard);
  if (choice.keep != quiet && kept.time_lost == 0) kept.clean_rounds = std::ssize(kept.rounds[0]);
  return kept;
}

std::vector<Sample> all_samples(const Rounds& rounds) {
  std::vector<Sample> samples;
  for (const std::vector<Sample>& round : rounds) {
    samples.insert(samples.end(), round.begin(), round.end());
  }
  return samples;
}

Estimate estimate_time(const Rounds& rounds) {
  return estimate(rounds, Rounds(rounds.size(), {{.seconds = 1}}), kTimeErrorOfOneProcess);
}

Estimate estimate_ratio(const Rounds& numerator, const Rounds& denominator) {
  return estimate(numerator, denominator, kRatioErrorOfOneProcess);
}

Estimate estimate_cycles(const Rounds& rounds, Rounds control) {
  for (std::vector<Sample>& round : control) {
    for (Sample& sample : round) sample.seconds = sample.cycle_seconds;
  }
  return estimate_ratio(rounds, control);
}

}  // namespace kb
