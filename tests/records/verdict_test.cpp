#include "support/verdict.h"

#include <cmath>
#include <random>

#include "sample_rows.h"
#include "support/statistics.h"

namespace kb {
namespace {

// Runs whose processes scatter normally about a true time, summarised as a result row is.
class Simulation {
 public:
  explicit Simulation(double scatter) : scatter_(0, scatter) {}

  Estimate change(double true_percent) {
    return measure(std::log1p(true_percent / 100)) - measure(0);
  }

  // The share of runs of `rows` rows in which one is called slower.
  double alarm_rate(int rows, double first_row_percent, double other_rows_percent) {
    constexpr int kRuns = 600;
    int alarms = 0;
    for (int run = 0; run < kRuns; ++run) {
      bool alarm = false;
      for (int row = 0; row < rows; ++row) {
        const Estimate found = change(row == 0 ? first_row_percent : other_rows_percent);
        alarm = judge_change(found, 5, rows) == Verdict::slower || alarm;
      }
      alarms += alarm ? 1 : 0;
    }
    return 1.0 * alarms / kRuns;
  }

 private:
  Estimate measure(double truth) {
    constexpr int kProcesses = 6;
    constexpr double kStudent = 2.5706;  // 95%, with five degrees of freedom.
    std::vector<double> logs(kProcesses);
    for (double& value : logs) value = truth + scatter_(random_);
    const double half_width = kStudent * standard_deviation(logs) / std::sqrt(kProcesses);
    return Estimate::of(std::exp(mean(logs)), 100 * std::expm1(half_width), kProcesses);
  }

  std::mt19937 random_{7};
  std::normal_distribution<double> scatter_;
};

TEST(Verdicts, IdenticalCodeRaisesNoAlarmHoweverNoisy) {
  for (const double scatter : {0.01, 0.05, 0.15}) {
    EXPECT_LE(Simulation(scatter).alarm_rate(10, 0, 0), 1.0 / 40) << scatter;
  }
}

TEST(Verdicts, TwelvePercentIsCaught) { EXPECT_GE(Simulation(0.02).alarm_rate(10, 12, 0), 0.95); }

TEST(Verdicts, ManyRowsAtTheThresholdDoNotAddUpToAnAlarm) {
  EXPECT_LE(Simulation(0.02).alarm_rate(40, 5, 5), 0.07);
}

TEST(Verdicts, IntervalsHoldTheTruthNineteenTimesInTwenty) {
  Simulation simulation(0.03);
  int held = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const Estimate change = simulation.change(8);
    held += change.low_percent() <= 8 && 8 <= change.high_percent() ? 1 : 0;
  }
  EXPECT_NEAR(held / 4000.0, 0.95, 0.015);
}

TEST(Verdicts, OneProcessStillShowsALargeChange) {
  const auto verdict = [](double time) {
    return judge_change(Estimate::of(time, 10, 1) - Estimate::of(100, 10, 1), 5, 10);
  };
  EXPECT_EQ(verdict(110), Verdict::inconclusive);
  EXPECT_EQ(verdict(140), Verdict::slower);
  EXPECT_EQ(verdict(70), Verdict::faster);
}

}  // namespace
}  // namespace kb
