#include "measure/rounds.h"

#include <algorithm>
#include <cmath>

#include "machine/machine.h"
#include "support/statistics.h"

namespace kb {
namespace {

constexpr double kNormalCritical = 1.96;
// One process cannot show the spread between processes, so these 95% margins stand for it.
constexpr double kLoneTimeMargin = 0.05;
constexpr double kLoneRatioMargin = 0.03;
// A handful of processes can agree more closely by chance than the method is exact.
constexpr double kLeastError = 0.0005;

Estimate estimate(const Rounds& rounds, double lone_margin) {
  std::vector<double> medians;
  std::vector<double> logs;
  std::vector<double> lost_shares;
  for (const std::vector<Sample>& round : rounds) {
    logs.clear();
    for (const Sample& sample : round) {
      logs.push_back(std::log(sample.seconds));
      lost_shares.push_back(sample.lost_share);
    }
    medians.push_back(median(logs));
  }
  const bool alone = rounds.size() == 1;
  const std::vector<double>& values = alone ? logs : medians;
  const double spread =
      values.size() > 1 ? standard_deviation(values) / std::sqrt(values.size()) : 0;
  // Time lost to another process is in the samples, however well they agree.
  const double lost = -std::log1p(-std::min(0.9, median(lost_shares)));
  const double floor = alone ? lone_margin / kNormalCritical : kLeastError;
  return {mean(medians), std::hypot(spread, floor, lost / kNormalCritical),
          Estimate::freedom_of(std::ssize(rounds))};
}

Sample best_of(const std::vector<Sample>& samples) {
  return std::ranges::min(samples, {}, [](const Sample& sample) {
    return std::pair(std::max(sample.lost_share, kDisturbedShare), sample.seconds);
  });
}

Sample ratio_of(const Sample& numerator, const Sample& denominator) {
  return {numerator.seconds / denominator.seconds,
          std::max(numerator.lost_share, denominator.lost_share)};
}

}  // namespace

Rounds least_disturbed(const Rounds& rounds) {
  constexpr size_t kEnoughProcesses = 4;
  const size_t enough_samples = rounds.size() == 1 ? 3 : 1;
  for (double share = kDisturbedShare;; share *= 2) {
    Rounds kept;
    for (std::vector<Sample> round : rounds) {
      const size_t needed = std::min(enough_samples, round.size());
      std::erase_if(round, [share](const Sample& sample) { return sample.lost_share > share; });
      if (round.size() >= needed) kept.push_back(std::move(round));
    }
    if (kept.size() >= std::min(kEnoughProcesses, rounds.size())) return kept;
  }
}

std::optional<double> usual_core_latency(const Rounds& control) {
  std::vector<double> latencies;
  for (const std::vector<Sample>& round : control) {
    for (const Sample& sample : round) {
      if (sample.core_latency > 0) latencies.push_back(sample.core_latency);
    }
  }
  if (latencies.empty()) return std::nullopt;
  // Not the mean of the middle two, which may belong to different placements.
  std::ranges::sort(latencies);
  return latencies[(latencies.size() - 1) / 2];
}

Rounds at_usual_placement(Rounds rounds, const Rounds& control) {
  const double usual = usual_core_latency(control).value_or(0);
  for (size_t round = 0; round < rounds.size(); ++round) {
    for (size_t turn = 0; turn < rounds[round].size(); ++turn) {
      if (placements_differ(control[round][turn].core_latency, usual)) {
        rounds[round][turn].lost_share = 1;
      }
    }
  }
  return rounds;
}

Estimate estimate_time(const Rounds& rounds) { return estimate(rounds, kLoneTimeMargin); }

Estimate estimate_ratio(const Rounds& numerator, const Rounds& denominator) {
  Rounds ratios(numerator.size());
  if (ratios.size() == 1) {
    std::ranges::transform(numerator[0], denominator[0], std::back_inserter(ratios[0]), ratio_of);
  } else {
    for (size_t round = 0; round < ratios.size(); ++round) {
      ratios[round] = {ratio_of(best_of(numerator[round]), best_of(denominator[round]))};
    }
  }
  return estimate(least_disturbed(ratios), kLoneRatioMargin);
}

}  // namespace kb
