#include <unistd.h>

#include <atomic>

#include "measure/probes.h"
#include "measure/threads.h"
#include "replayed_host.h"
#include "support/process.h"

namespace kb {
namespace {

using Standard = ProgramTest;

void learn_in_turns(QuietStandard& standard, std::span<const Sample> samples) {
  for (size_t i = 0; i + 20 <= samples.size(); i += 20) {
    standard.learn_widths(samples.subspan(i, 20));
  }
}

TEST_F(Standard, IsLearntOnABusyHostAndKeptForTheNextRun) {
  {
    QuietStandard first("standard");
    learn_in_turns(first, recorded_trace());
  }
  const QuietStandard next("standard");
  EXPECT_NEAR(next.issue_width(2), 7.8, 0.15);
  for (const Sample& sample : part_of_trace(was_busy)) ASSERT_TRUE(next.is_busy(sample));
  for (const Sample& sample : quiet_part_of_trace()) ASSERT_FALSE(next.is_busy(sample));
}

TEST_F(Standard, IsNeverABusyValue) {
  QuietStandard standard;
  std::vector<Sample> mostly_busy = part_of_trace(was_busy);
  const std::vector<Sample> quiet = quiet_part_of_trace();
  for (const size_t i : {1, 2, 3}) mostly_busy[i] = quiet[i];
  learn_in_turns(standard, std::span(mostly_busy).first(400));
  EXPECT_EQ(standard.issue_width(2), 0);
  learn_in_turns(standard, quiet_part_of_trace());
  learn_in_turns(standard, std::vector<Sample>(1000, {.threads = 2, .issue_width = 5}));
  EXPECT_NEAR(standard.issue_width(2), 7.8, 0.15);
}

TEST_F(Standard, OurOwnThreadsMayShareACore) {
  QuietStandard standard;
  learn_in_turns(standard, std::vector<Sample>(100, {.threads = 1, .issue_width = 8}));
  learn_in_turns(standard, std::vector<Sample>(100, {.threads = 2, .issue_width = 4}));
  EXPECT_FALSE(standard.is_busy({.threads = 2, .issue_width = 4}));
  EXPECT_TRUE(standard.is_busy({.threads = 1, .issue_width = 4}));
}

TEST_F(Standard, IsTheNearestPlacementThatIsNotRare) {
  QuietStandard standard;
  for (int round = 0; round < 500; ++round) standard.learn_placement(round < 100 ? 90e-9 : 400e-9);
  EXPECT_EQ(standard.core_latency(), 90e-9);
  for (int round = 0; round < 400; ++round) standard.learn_placement(400e-9);
  EXPECT_EQ(standard.core_latency(), 400e-9);
}

TEST(Probes, RunOnAThreadThatIsNotOurs) {
  std::atomic<pid_t> helper = 0;
  const std::jthread library([&](const std::stop_token& stop) {
    for (helper = gettid(); !stop.stop_requested();) usleep(100);
  });
  while (helper == 0) usleep(100);
  const std::vector<pid_t> helpers = {helper};
  EXPECT_TRUE(Probes::can_reach(helper));
  Probes probes(helpers, {});
  Probes::Reading reading;
  for (int attempt = 0; attempt < 5000 && reading.threads == 0; ++attempt) reading = probes.read();
  EXPECT_EQ(reading.threads, 2);
  EXPECT_GT(reading.issue_width, 0);
  EXPECT_GT(reading.core_latency, 0);
}

TEST(Threads, ThoseOfAChildProcessAreFound) {
  EXPECT_THAT(threads_of_descendants(), testing::IsEmpty());
  const Child runtime({{"sleep", "60"}});
  EXPECT_THAT(threads_of_descendants(), testing::SizeIs(1));
}

}  // namespace
}  // namespace kb
