#include <cmath>
#include <random>

#include "analysis/expectation.h"
#include "analysis/first_appearance.h"
#include "analysis/trend.h"
#include "history/history_writer.h"
#include "sample_rows.h"

namespace kb {
namespace {

// The runs at which changes are marked in a series of times.
std::vector<size_t> marks_in(const std::vector<double>& times) {
  std::vector<StoredRun> runs;
  runs.reserve(times.size());
  for (const double time : times) runs.push_back({.files = {{.rows = {sample_row(8, time)}}}});
  const Trend trend = find_trends(runs).at(0);
  std::vector<size_t> marks;
  for (const Trend::Point& point : trend.points) {
    if (point.change_percent) marks.push_back(point.run);
  }
  return marks;
}

TEST(Trends, StepsAreMarkedAndNoiseIsNot) {
  std::mt19937 random(3);
  std::vector<double> times(365);
  for (double& time : times) time = 100 * std::exp(std::normal_distribution(0.0, 0.02)(random));
  EXPECT_THAT(marks_in(times), testing::IsEmpty());
  for (size_t run = 100; run < 250; ++run) times[run] *= 1.12;
  EXPECT_THAT(marks_in(times), testing::ElementsAre(100, 250));
  EXPECT_THAT(marks_in({100, 101, 99, 115, 114, 116, 115}), testing::ElementsAre(3));
}

TEST(Trends, CreepIsMarkedOnceItAddsUp) {
  std::vector<double> times(20, 110);
  for (int run = 0; run < 10; ++run) times[run] = 100 * std::pow(1.01, run);
  EXPECT_THAT(marks_in(times), Not(testing::IsEmpty()));
}

TEST(Trends, DriftIsCancelled) {
  std::vector<StoredRun> runs;
  for (const double time : {100, 100, 100, 130, 130}) {
    ResultRow row = sample_row(8, time);
    row.control = "c";
    row.control_ratio = 2;
    runs.push_back({.files = {{.rows = {row}}}});
  }
  EXPECT_EQ(find_trends(runs).at(0).points.at(3).change_percent, std::nullopt);
}

TEST(Trends, NeitherAnErraticControlNorMovedCoresMarkAChange) {
  std::vector<StoredRun> runs;
  for (const bool far : {false, false, false, true, true, true}) {
    std::vector rows = {sample_row(4096, 800), sample_row(256, far ? 13 : 10)};
    rows[0].control = "c";
    rows[0].control_ratio = far ? 4 : 2;
    rows[1].core_latency_nanoseconds = far ? 390 : 85;
    runs.push_back({.files = {{.rows = rows}}});
  }
  const std::vector<Trend> trends = find_trends(runs);
  EXPECT_EQ(trends.at(0).points.at(3).change_percent, std::nullopt);
  EXPECT_EQ(trends.at(1).points.at(3).change_percent, std::nullopt);
}

class HistoryTest : public ProgramTest {
 protected:
  // Stores a run for each time, and returns the number of the one blamed for the last one's.
  int first_slow_run(const std::vector<double>& times) {
    std::filesystem::remove_all("history");
    HistoryWriter writer("history");
    const History& history = writer.history();
    for (size_t i = 0; i < times.size(); ++i) {
      write_results(history.run_folder(std::to_string(100 + i)) / "a.csv",
                    std::vector{sample_row(8, times[i])});
    }
    writer.pin_baseline("100");
    const Baseline baseline(history);
    const Slowdown slowdown{baseline.rows().data(), std::log(times.back() / times.front()), false};
    return std::stoi(
               first_appearances(history, baseline, history.run_names().back(), {&slowdown, 1})
                   .begin()
                   ->second) -
           100;
  }
};

TEST_F(HistoryTest, OneNoisyNightDoesNotMoveTheFirstAppearance) {
  EXPECT_EQ(first_slow_run({100, 101, 99, 112, 113, 111, 112}), 3);
  EXPECT_EQ(first_slow_run({100, 125, 99, 100, 112, 113, 112}), 4);
  EXPECT_EQ(first_slow_run({100, 99, 112, 113, 101, 112, 112}), 2);
  EXPECT_EQ(first_slow_run({100, 112}), 1);
}

TEST_F(HistoryTest, ANewRunComesLastWhateverTheClockSays) {
  make_directories("history/runs/21000101T000000Z");
  EXPECT_EQ(HistoryWriter("history").begin_run().stem(), "21000101T000001Z");
}

TEST_F(HistoryTest, HasOneWriter) {
  const HistoryWriter writer("history");
  EXPECT_THAT(error_from([] { HistoryWriter("history"); }), HasSubstr("another sweep"));
}

TEST(Expectations, AreUnmetOnlyBeyondTheNoise) {
  using enum ExpectationResult::Outcome;
  std::vector rows = {sample_row(8), sample_row(8), sample_row(8)};
  for (const int i : {1, 2}) {
    rows[i].backend = i == 1 ? "twice" : "eightfold";
    rows[i].speedup = i == 1 ? 2 : 8;
    rows[i].speedup_low = *rows[i].speedup / 1.02;
    rows[i].speedup_high = *rows[i].speedup * 1.02;
  }
  const auto outcome = [&](double bound) {
    return check_expectation({.backend = "eightfold", .min_speedup = bound, .over = "twice"}, rows)
        .at(0)
        .outcome;
  };
  EXPECT_EQ(outcome(3.9), met);
  EXPECT_EQ(outcome(4.08), skipped);
  EXPECT_EQ(outcome(4.2), unmet);

  rows[0].roofline_percent = 70;
  rows[0].rms_error = 2e-6;
  const auto results = check_expectation({.max_rms_error = 1e-6, .min_roofline_percent = 60}, rows);
  EXPECT_EQ(results.at(0).outcome, unmet);
  EXPECT_EQ(results.at(1).outcome, met);
  EXPECT_THAT(results.at(3).text, HasSubstr("no roofline is known"));
}

}  // namespace
}  // namespace kb
