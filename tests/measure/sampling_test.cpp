#include <random>

#include "measure/placement.h"
#include "measure/rounds.h"
#include "measure/sampler.h"
#include "measure/slowdown.h"
#include "program.h"

namespace kb {
namespace {

constexpr Effort kEffort{
    .least_rounds = 6, .most_rounds = 16, .usual_seconds = 0.5, .most_seconds = 2};

struct Played {
  int rounds = 0;
  int samples = 0;
  double seconds = 0;
};

Played play(const Effort& effort, double call, bool settled, double first_call = 0,
            bool disturbed = false) {
  Played played;
  Sampler sampler(effort, 1, [&] { return played.seconds; });
  const Sampler::Calls calls{call, call, call};
  const double first = std::max(call, first_call);
  do {
    sampler.begin_round();
    played.seconds += 0.005 + first;
    sampler.record_first_calls({first, first, first});
    for (; sampler.wants_turn(); ++played.samples) {
      played.seconds += std::max(call, sampler.sample_seconds());
      sampler.record_turn(calls, disturbed);
    }
    played.seconds += call;
    played.samples += sampler.last_calls_count() + sampler.first_calls_count(calls);
    sampler.end_round();
    ++played.rounds;
  } while (sampler.wants_round(settled));
  return played;
}

TEST(Sampling, SmallProblemsGetSeveralProcessesAndMoreUntilSettled) {
  EXPECT_EQ(play(kEffort, 1e-6, true).rounds, 6);
  EXPECT_EQ(play(kEffort, 1e-6, true).samples, 30);
  EXPECT_EQ(play(kEffort, 1e-6, false).rounds, 16);
  EXPECT_LE(play(kEffort, 4e-3, false).seconds, kEffort.usual_seconds);
}

TEST(Sampling, LongProblemsGetOneProcessAndFewCalls) {
  EXPECT_EQ(play(kEffort, 1.3, false).rounds, 1);
  EXPECT_EQ(play(kEffort, 1.3, false).samples, 3);
  EXPECT_EQ(play(kEffort, 20, false).samples, 2);
  EXPECT_NEAR(play(kEffort, 20, false).seconds, 40, 0.1);
}

TEST(Sampling, ASlowFirstCallIsNoSampleAndDoesNotMakeAProblemLong) {
  const Played played = play(kEffort, 1e-4, true, 0.3);
  EXPECT_GE(played.rounds, 4);
  EXPECT_EQ(played.samples, 5 * played.rounds);
  EXPECT_EQ(play(kEffort, 5, true, 9).samples, 1);
}

TEST(Sampling, ABusyMachineGetsMoreTimeButNotWithoutEnd) {
  const Played played = play(kEffort, 1e-3, true, 0, true);
  EXPECT_GT(played.rounds, 6);
  EXPECT_LE(played.seconds, 3);
  Effort unhurried = kEffort;
  unhurried.usual_seconds = 100;
  EXPECT_EQ(play(unhurried, 1e-3, true, 0, true).rounds, 18);
}

TEST(Sampling, AFixedCountIsExact) {
  for (const int samples : {1, 3, 8, 10, 101}) {
    Effort effort = kEffort;
    effort.samples = samples;
    for (const double call : {1e-6, 0.1, 5.0}) {
      EXPECT_EQ(play(effort, call, false).samples, samples);
    }
  }
}

// Processes differ by 2% and samples by 3%; `drift` moves both backends together.
std::pair<Rounds, Rounds> simulate(std::mt19937& random, double ratio, int processes) {
  std::normal_distribution<double> normal;
  std::pair<Rounds, Rounds> both{Rounds(processes), Rounds(processes)};
  for (int round = 0; round < processes; ++round) {
    const double luck = 0.02 * normal(random);
    const double drift = 0.3 * normal(random);
    for (int turn = 0; turn < 5; ++turn) {
      both.first[round].push_back({ratio * std::exp(drift + luck + 0.03 * normal(random))});
      both.second[round].push_back({std::exp(drift + 0.03 * normal(random))});
    }
  }
  return both;
}

TEST(Pairing, IntervalsHoldTheTrueRatioAbout95TimesIn100) {
  std::mt19937 random(1);
  int held = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const auto [a, b] = simulate(random, 1.1, 6);
    const Estimate ratio = estimate_ratio(a, b);
    held += ratio.low() < 1.1 && 1.1 < ratio.high();
  }
  EXPECT_NEAR(held, 950, 20);
}

TEST(Pairing, DisturbedSamplesAreSetAsideOrWidenTheInterval) {
  const Rounds partly(6, {{1.0, 0}, {2.0, 0.5}, {2.0, 0.5}});
  EXPECT_DOUBLE_EQ(estimate_time(least_disturbed(partly)).figure(), 1);
  const Estimate wholly = estimate_time(least_disturbed(Rounds(6, {{2.0, 0.5}, {2.0, 0.5}})));
  EXPECT_DOUBLE_EQ(wholly.figure(), 2);
  EXPECT_LT(wholly.low(), 1);
}

TEST(Pairing, TurnsInWhichTheCoresHadMovedAreSetAside) {
  Rounds times(5, {{1.0}, {1.0}});
  Rounds control(5, {{1.0, 0, 80e-9}, {1.0, 0, 90e-9}});
  times.resize(8, {{2.0}, {2.0}});
  control.resize(8, {{1.0, 0, 400e-9}, {1.0, 0, 400e-9}});
  EXPECT_EQ(usual_core_latency(control), 90e-9);
  EXPECT_DOUBLE_EQ(estimate_time(least_disturbed(at_usual_placement(times, control))).figure(), 1);
}

using Placing = ProgramTest;

TEST_F(Placing, WaitsForThePlacementThatEarlierRunsUsuallySaw) {
  const auto readings_taken = [](const std::vector<double>& latencies) {
    size_t taken = 0;
    Placement("seen").wait_until_usual([&] { return latencies.at(taken++); });
    return taken;
  };
  EXPECT_EQ(readings_taken({80e-9}), 1U);
  EXPECT_EQ(readings_taken({400e-9, 380e-9, 90e-9}), 3U);
  EXPECT_EQ(readings_taken({0}), 1U);
}

TEST(Pairing, OneProcessGetsANoiseFloor) {
  EXPECT_GE(estimate_time({{{1.0}, {1.0}, {1.0}}}).noise_percent(), 5);
}

TEST(Pairing, TheGateNeedsAnIntervalThatClearsTheThreshold) {
  const auto verdict = [](double percent, double error, int64_t comparisons) {
    return SlowdownGate(1, comparisons).verdict({-std::log1p(percent / 100), error, 20});
  };
  EXPECT_EQ(verdict(0, 0.002, 10), GateVerdict::none);
  EXPECT_EQ(verdict(3, 0.002, 10), GateVerdict::confirmed);
  EXPECT_EQ(verdict(3, 0.02, 10), GateVerdict::unresolved);
  EXPECT_EQ(verdict(3, 0.006, 1), GateVerdict::confirmed);
  EXPECT_EQ(verdict(3, 0.006, 1000), GateVerdict::unresolved);
}

}  // namespace
}  // namespace kb
