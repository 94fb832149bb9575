#include <random>

#include "measure/rounds.h"
#include "program.h"

namespace kb {
namespace {

// Processes differ by 2% and samples by 3%; `drift` moves both backends together.
Estimate simulated_ratio(std::mt19937& random, double ratio, int processes) {
  std::normal_distribution<double> normal;
  Rounds first(processes);
  Rounds second(processes);
  for (int round = 0; round < processes; ++round) {
    const double luck = 0.02 * normal(random);
    const double drift = 0.1 * normal(random);
    for (int turn = 0; turn < 5; ++turn) {
      first[round].push_back({ratio * std::exp(drift + luck + 0.03 * normal(random))});
      second[round].push_back({std::exp(drift + 0.03 * normal(random))});
    }
  }
  return estimate_ratio(first, second);
}

TEST(Pairing, IntervalsHoldTheTrueRatioAbout95TimesIn100) {
  std::mt19937 random(1);
  for (const int processes : {4, 8, 24}) {
    int held = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const Estimate ratio = simulated_ratio(random, 1.1, processes);
      held += ratio.low() < 1.1 && 1.1 < ratio.high() ? 1 : 0;
    }
    EXPECT_NEAR(held, 955, 25) << processes;
  }
}

TEST(Pairing, OneOddProcessDoesNotDecide) {
  Rounds rounds(8, {{1.0}});
  rounds[3] = {{2.0}};
  EXPECT_DOUBLE_EQ(estimate_time(rounds).point(), 1);
}

TEST(Pairing, TheMeansIntervalDoesNotVanishWithManyRows) {
  const Estimate mean = mean_of(std::vector(400, Estimate{0.1, 0.01, 10}));
  EXPECT_NEAR(mean.value, 0.1, 1e-12);
  EXPECT_NEAR(mean.error, 0.005, 0.0002);
}

TEST(Pairing, AKernelThatLowersTheClockTakesMoreCycles) {
  const Rounds kernel(4, {{.seconds = 1.2e-3, .cycle_seconds = 0.3e-9}});
  const Rounds control(4, {{.seconds = 1e-3, .cycle_seconds = 0.25e-9}});
  EXPECT_NEAR(estimate_cycles(kernel, control).point(), 4.8e6, 1);
}

TEST(Pairing, SamplesThatAllLostTimeAreKeptAsTheNextBest) {
  const std::vector<Rounds> rounds = {Rounds(6, {{2.0, 0.5}, {2.0, 0.5}})};
  const KeptSamples kept = keep_samples(rounds, QuietStandard(), {});
  EXPECT_EQ(kept.rounds.at(0).size(), 6U);
  EXPECT_FALSE(kept.is_quiet());
  EXPECT_NEAR(kept.time_lost, std::log(2), 1e-9);
}

}  // namespace
}  // namespace kb
