#include <random>

#include "replayed_host.h"

namespace kb {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::Lt;
using Place = ReplayedHost::Place;

class Sampling : public testing::Test, protected ReplayedHost {
 protected:
  void make_quiet() { trace = quiet_part_of_trace(); }
  void learn_first() { standard.learn_widths(quiet_part_of_trace()); }
  // The recorded busy samples stand in for all until then.
  void be_busy_until(double end) {
    alter = [this, end, busy = part_of_trace(was_busy), next = size_t{0}](Sample& sample) mutable {
      if (now >= end || was_busy(sample)) return;
      sample.issue_width = busy[next++ % busy.size()].issue_width;
      sample.seconds *= 1.3;
    };
  }
};

TEST_F(Sampling, RunsOnABusyHostAgreeInCycles) {
  std::vector<double> cycles;
  for (int run = 0; run < 12; ++run) {
    now += 0.137;
    const Measurement m = measure(steady(20e-6));
    EXPECT_EQ(m.quiet_samples, m.samples);
    EXPECT_NEAR(m.seconds.point(), 20e-6, 1e-6);
    cycles.push_back(m.cycles.value().point());
  }
  EXPECT_LT(std::ranges::max(cycles) / std::ranges::min(cycles), 1.02);
}

TEST_F(Sampling, ProblemsComeBackAfterABusySpell) {
  learn_first();
  be_busy_until(3);
  for (const std::vector<Measurement>& rows : run({steady(20e-6)}, 4)) {
    EXPECT_GT(rows[0].quiet_samples, 0);
    EXPECT_NEAR(rows[0].seconds.point(), 20e-6, 1e-6);
  }
}

TEST_F(Sampling, WithoutQuietSamplesTheIntervalIsWideAndTheWaitEnds) {
  learn_first();
  be_busy_until(HUGE_VAL);
  for (const std::vector<Measurement>& rows : run({steady(20e-6)}, 5)) {
    EXPECT_EQ(rows[0].quiet_samples, 0);
    EXPECT_FALSE(rows[0].cycles);
    EXPECT_LT(rows[0].seconds.low(), 20e-6);
  }
  EXPECT_LT(now, 7.5);
}

TEST_F(Sampling, TheUsualPlacementIsAwaitedButAnotherWillDo) {
  make_quiet();
  for (int round = 0; round < 999; ++round) standard.learn_placement(100e-9);
  double far_until = 1.5;
  alter = [&](Sample& sample) {
    sample.core_latency = now < far_until ? 400e-9 : 100e-9;
    sample.seconds *= now < far_until ? 1.5 : 1;
  };
  EXPECT_NEAR(measure(steady(4e-6)).seconds.point(), 4e-6, 0.2e-6);
  far_until = HUGE_VAL;
  const Measurement far = measure(steady(4e-6));
  EXPECT_GT(far.quiet_samples, 0);
  EXPECT_EQ(far.core_latency_seconds, 400e-9);
}

TEST_F(Sampling, CoresThatStayApartCostLongCallsNothingAndOthersLittle) {
  make_quiet();
  for (int round = 0; round < 999; ++round) standard.learn_placement(100e-9);
  alter = [](Sample& sample) { sample.core_latency = 400e-9; };
  measure(steady(0.07));
  EXPECT_LT(std::exchange(now, 0), 2);
  run({steady(20e-6)}, 5);
  EXPECT_LT(now, 7.5);
}

TEST_F(Sampling, TheGateCatchesThreePercentQuicklyAndPassesIdenticalCode) {
  settings.threshold_percent = 1;
  settings.is_gate = true;
  for (int trial = 0; trial < 10; ++trial) {
    for (const double ratio : {1.0, 1.03}) {
      const double start = now += 0.071;
      const std::vector<Measurement> rows = pair(steady(50e-6), steady(ratio * 50e-6));
      EXPECT_EQ(rows[1].verdict == Verdict::slower, ratio > 1);
      EXPECT_DOUBLE_EQ(rows[1].speedup->value, rows[0].seconds.value - rows[1].seconds.value);
      EXPECT_LT(now - start, 4);
    }
  }
}

TEST_F(Sampling, AnOpenGateGivesUpWithinFourSeconds) {
  settings.threshold_percent = 1;
  settings.is_gate = true;
  const Kernel erratic{[](Place at) { return at.process % 2 == 0 ? 42e-6 : 61e-6; }};
  EXPECT_EQ(pair(steady(50e-6), erratic)[1].verdict, Verdict::inconclusive);
  EXPECT_THAT(now, AllOf(Gt(3), Lt(4)));
}

TEST_F(Sampling, AWorkerWithoutProbesIsAtNoDisadvantage) {
  Kernel old = steady(50e-6);
  old.has_probes = false;
  int held = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const Estimate speedup = pair(old, steady(50e-6))[1].speedup.value();
    held += speedup.low() < 1 && speedup.high() > 1 ? 1 : 0;
  }
  EXPECT_GE(held, 8);
}

TEST_F(Sampling, AKernelsOwnSlowCallsAreInTheTailAndNotInTheTime) {
  make_quiet();
  EXPECT_EQ(measure(steady(200e-6)).outcome.note, "");
  int call = 0;
  const Measurement m = measure({[&](Place) { return ++call % 20 == 0 ? 2e-3 : 200e-6; }});
  EXPECT_NEAR(m.seconds.point(), 200e-6, 10e-6);
  EXPECT_GT(m.mean_seconds, 240e-6);
  EXPECT_NEAR(m.tail_seconds, 2e-3, 0.5e-3);
  EXPECT_THAT(m.outcome.note, HasSubstr("an occasional slow call"));
}

TEST_F(Sampling, TurnsThatTheKernelRecoversFromAreLeftOut) {
  const Measurement m =
      measure({[](Place at) { return (at.process + at.turn) % 3 == 2 ? 50e-6 : 61e-6; }});
  EXPECT_NEAR(m.seconds.point(), 50e-6, 2e-6);
  EXPECT_THAT(m.outcome.note, HasSubstr("two speeds"));
}

TEST_F(Sampling, NeitherALuckyTurnNorAStuckProcessMakesOneKernelSlowerThanItself) {
  make_quiet();
  settings.is_gate = true;
  const auto two_speeds = [](Place at) { return (at.process + at.turn) % 3 == 2 ? 50e-6 : 61e-6; };
  const Kernel lucky{
      [&](Place at) { return at.process == 1 && at.turn == 1 ? 46e-6 : two_speeds(at); }};
  EXPECT_EQ(pair({two_speeds}, lucky)[1].verdict, Verdict::same);
  EXPECT_EQ(pair({two_speeds}, steady(61e-6))[1].verdict, Verdict::inconclusive);
  EXPECT_EQ(pair({two_speeds}, steady(80e-6))[1].verdict, Verdict::slower);
}

TEST_F(Sampling, SlownessOfAKernelsOwnIsNotLeftOut) {
  make_quiet();
  std::mt19937 random(5);
  const std::function<bool(Place)> kinds[] = {[&](Place) { return random() % 10 < 7; },
                                              [](Place at) { return at.turn > 0; },
                                              [](Place at) { return at.process % 4 > 0; }};
  for (const auto& is_slow : kinds) {
    const Measurement m = measure({[&](Place at) { return is_slow(at) ? 240e-6 : 200e-6; }});
    EXPECT_GT(m.seconds.point(), 220e-6) << &is_slow - kinds;
    EXPECT_THAT(m.outcome.note, Not(HasSubstr("two speeds")));
  }
}

TEST_F(Sampling, ALongCallThatLostTimeIsMadeUpFor) {
  make_quiet();
  int sample_number = 0;
  alter = [&](Sample& sample) {
    if (sample.seconds < 0.05 || ++sample_number % 3 == 0) return;
    sample.seconds *= 2;
    sample.lost_share = 0.5;
  };
  EXPECT_NEAR(measure(steady(0.06)).seconds.point(), 0.06, 0.005);
}

TEST_F(Sampling, LongProblemsGetOneProcessAndFewCalls) {
  make_quiet();
  const Measurement m = measure(steady(1.3));
  EXPECT_EQ(m.processes, 1);
  EXPECT_GE(m.seconds.noise_percent(), 5);
  EXPECT_EQ(std::exchange(calls, 0), 3);
  measure(steady(5));
  EXPECT_EQ(calls, 2);
}

TEST_F(Sampling, ASlowFirstCallIsNoSampleAndDoesNotMakeAProblemLong) {
  make_quiet();
  for (const double first : {0.3, 9.0}) {
    Kernel kernel = steady(100e-6);
    kernel.first_call_seconds = first;
    const Measurement m = measure(kernel);
    EXPECT_GE(m.processes, 3);
    EXPECT_LT(m.tail_seconds, 1e-3);
  }
}

TEST_F(Sampling, AGpuThatIsSlowToStartStillGetsSeveralProcesses) {
  make_quiet();
  settings.setup.target = "cuda";
  Kernel kernel = steady(100e-6);
  kernel.start_seconds = 2;
  kernel.has_probes = false;
  const Measurement m = measure(kernel);
  EXPECT_GE(m.processes, 4);
  EXPECT_GT(m.quiet_samples, 0);
  EXPECT_LT(m.seconds.noise_percent(), 5);
}

TEST_F(Sampling, AFixedCountIsExact) {
  for (const int samples : {1, 3, 8, 10, 101}) {
    settings.iterations = samples;
    for (const double call : {1e-6, 0.1, 5.0}) EXPECT_EQ(measure(steady(call)).samples, samples);
  }
}

}  // namespace
}  // namespace kb
