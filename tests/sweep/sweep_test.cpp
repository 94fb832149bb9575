#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "program.h"
#include "support/process.h"

namespace kb {
namespace {

namespace fs = std::filesystem;

class SweepTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    constart("");
    install("usual");
  }

  // The threshold is far from any noise, and the planted slowdown is far beyond it.
  static void constart(const std::string& more, const std::string& shapes = "'32x32x32'") {
    replace_file(
        "my sweep/night.toml",
        "history = 'history'\nthreshold = 200\ndtype = 'f32'\nthreads = 1\niterations = 32\n"
        "backend = 'plugin:lib=./kernel.so,label=mine'\nshapes = [" +
            shapes + "]\n" + more);
  }
  static void install(const std::string& version) {
    replace_file("my sweep/kernel.so",
                 read_file(BUILD_DIR "/tests/sweep/libsweep_kernel_" + version + ".so"));
  }
  static std::vector<std::string> runs() {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator("my sweep/history/runs")) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  Outcome sweep(std::vector<std::string> options = {},
                const std::vector<std::string>& environment = {}) {
    options.insert(options.begin(), {"sweep", "my sweep/night.toml"});
    return run(options, environment);
  }
  void expect_note(const std::string& text) {
    const Outcome outcome = sweep();
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }
  void pin_first_baseline() { expect_note("had no baseline, so run"); }
  void expect_silence() {
    const Outcome outcome = sweep();
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.out + outcome.err, "");
  }
};

TEST_F(SweepTest, ASlowdownIsPairedDatedAndReportedUntilAccepted) {
  constart("", "'32x32x32', '24x24x24'");
  pin_first_baseline();
  expect_silence();
  install("slow");
  for (int night = 0; night < 2; ++night) {
    const Outcome outcome = sweep();
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.out, HasSubstr("slower     gemm_32_32_32_f32"));
    EXPECT_THAT(outcome.out, HasSubstr("paired with the baseline's code. First appeared in run " +
                                       runs().at(2)));
    EXPECT_THAT(outcome.out, Not(HasSubstr("gemm_24")));

    const size_t start = outcome.out.find("): +") + 3;
    const std::string change = outcome.out.substr(start, outcome.out.find(' ', start) - start);
    EXPECT_THAT(read_file("my sweep/history/report.html"),
                testing::AllOf(HasSubstr("against the baseline " + runs().front()),
                               HasSubstr(change + " (+"), HasSubstr("▲ " + change)));
    const Outcome diff = run({"diff", "my sweep/history/runs/" + runs().front(),
                              "my sweep/history/runs/" + runs().back()});
    EXPECT_EQ(diff.exit_code, 1);
    EXPECT_THAT(diff.out, HasSubstr("gemm_32_32_32_f32_f32_tB " + change));
  }

  EXPECT_THAT(sweep({"--accept"}).out, HasSubstr("The baseline is now run " + runs().at(3)));
  expect_silence();
  EXPECT_EQ(runs().size(), 5);
}

TEST_F(SweepTest, ASlowdownOutsideTheCodeIsNotPairedAway) {
  pin_first_baseline();
  const Outcome outcome = sweep({}, {"SLOW_MACHINE=1"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("the code is unchanged"));
}

TEST_F(SweepTest, KeptCodeThatHasSlowedTooClearsNothing) {
  pin_first_baseline();
  install("slow");
  const Outcome outcome = sweep({}, {"SLOW_MACHINE=1"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("the baseline's could not stand in"));
}

TEST_F(SweepTest, ADamagedBaselineIsRefusedAndALostOneIsAnnounced) {
  constart("", "'32x32x32', '24x24x24'");
  pin_first_baseline();
  const Path folder = "my sweep/history/runs/" + runs().at(0);
  const Path csv = folder / "results.csv";
  const std::string text = read_file(csv);
  const std::function<void()> damages[] = {
      [&] { replace_file(csv, text.substr(0, text.find("\n1,") + 1)); },
      [&] { replace_file(csv, text.substr(0, text.find('\n') + 1)); },
      [&] { replace_file(csv, ""); },
      [&] { fs::remove(csv); },
      [&] { fs::remove(folder / "run.json"); },
      [&] { fs::remove_all(folder); }};
  for (const auto& damage : damages) {
    damage();
    const Outcome outcome = sweep();
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.out, testing::ContainsRegex("is damaged: .*pin another run with --accept"));
  }
  fs::remove("my sweep/history/history.json");
  expect_note("had no baseline, so run " + runs().at(0));
}

TEST_F(SweepTest, ARowThatWasNeverSupportedIsToldOfOnce) {
  constart("", "'32x32x32', '8x8x8:NN'");
  expect_note("gemm_8_8_8_f32_f32 (f32 result, host_cpu, mine, 1 thread, hot): unsupported");
  expect_silence();
}

TEST_F(SweepTest, SaysWhenItIsTerminated) {
  constart("", "'2000x2000x2000'");
  Child program({{kProgram, "sweep", "my sweep/night.toml"}});
  // The folder for a run is made once signals are caught.
  while (!fs::exists("my sweep/history/runs") || runs().empty()) ASSERT_FALSE(program.wait(0.01));
  program.send_signal(SIGTERM);
  EXPECT_EQ(program.wait(60), 143);
  EXPECT_THAT(program.output(), HasSubstr("was ended by SIGTERM before it gave a verdict"));
}

TEST_F(SweepTest, ARowAddedLaterGetsItsOwnBaseline) {
  constart("", "'24x24x24'");
  pin_first_baseline();
  constart("", "'24x24x24', '32x32x32'");
  expect_note("now the baseline of 1 row that had none");
  install("slow");
  constart("keep_runs = 1");
  const Outcome outcome = sweep();
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("missing    gemm_24_24_24"));
  EXPECT_THAT(outcome.out, HasSubstr("slower     gemm_32_32_32"));
  EXPECT_EQ(runs().size(), 3) << "both runs of the baseline stay";
}

TEST_F(SweepTest, AWrongResultIsDatedAndOldRunsGoOnlyOnRequest) {
  pin_first_baseline();
  install("wrong");
  EXPECT_EQ(sweep().exit_code, 3);
  const std::string first_wrong = runs().at(1);
  constart("keep_runs = 1");
  const Outcome outcome = sweep();
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_THAT(outcome.out, HasSubstr("First appeared in run " + first_wrong));
  EXPECT_THAT(runs(), testing::AllOf(testing::SizeIs(2), Not(testing::Contains(first_wrong))));
}

TEST_F(SweepTest, RecoversFromAKilledRunAndKeepsItsRows) {
  replace_file("my sweep/history/runs/20200101T000000Z.partial/results.csv.partial", "rows");
  const Outcome outcome = sweep();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("an earlier run did not finish"));
  EXPECT_EQ(read_file("my sweep/history/runs/20200101T000000Z.interrupted/results.csv.partial"),
            "rows");
}

TEST_F(SweepTest, WhatCannotRunIsNoPass) {
  constart("budget_minutes = 0");
  EXPECT_THAT(sweep().out, HasSubstr("budget_minutes left no time for 1 problem"));
  EXPECT_EQ(sweep().exit_code, 2);
  constart("");
  fs::remove("my sweep/kernel.so");
  EXPECT_THAT(sweep().out, HasSubstr("kernel.so"));
  EXPECT_THAT(runs(), testing::IsEmpty());
  EXPECT_THAT(sweep({"--accept"}).err, HasSubstr("has no run yet"));

  const Descriptor lock("my sweep/history/lock", O_WRONLY);
  ASSERT_TRUE(lock.try_lock());
  const Outcome outcome = sweep();
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("another sweep"));
}

TEST_F(SweepTest, AStudyShowsEveryExpectation) {
  install("slow");
  fs::rename("my sweep/kernel.so", "my sweep/slow.so");
  install("usual");
  constart(R"(study = true
[[suite]]
backends = ['plugin:lib=./slow.so,label=slow', 'plugin:lib=./kernel.so,label=quick']
[[suite.expect]]
min_speedup = 2
[[suite.expect]]
backend = 'slow'
over = 'quick'
min_speedup = 2
[[suite.expect]]
backend = 'slow'
cpu_flags = ['warp_drive']
max_rms_error = 1e-30
)");
  const Outcome outcome = sweep();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("1 unmet, 1 skipped, 1 met"));
  EXPECT_THAT(outcome.out, HasSubstr("this CPU lacks warp_drive"));
}

TEST_F(SweepTest, MistakesInTheFileAreNamedWithTheirLineBeforeAnythingRuns) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"treshold = 3", "night.toml, line 8: unknown key 'treshold'"},
      {"[[suite]]\n\nhistory = 'x'", "line 10: unknown key 'history'"},
      {"[[expect]]\nmax_error = 1", "line 9: unknown key 'max_error'"},
      {"budget_minutes = '5'", "line 8: budget_minutes must be a number"},
      {"dtypes = ['i8']", "dtype and dtypes are one key"},
      {"seed = ", "line 8: "},
      {"version = 2", "line 8: this version needs a later kernel-bench"},
      {"[[suite]]\nthreads = 'many'", "line 8: threads must be numbers"},
      {"[[suite]]\n[[suite]]\nbackend = 'nativ'", "line 9: unknown backend 'nativ'"},
      {"[[suite]]\n[[suite]]\nbackend = 'onednn:label=mine'", "give each its own label"},
      {"[[expect]]\nbackend = 'theirs'\nmax_rms_error = 1",
       "line 8: no backend has the label 'theirs'"},
      {"[[expect]]\nnames = '*_i8_*'\nmax_rms_error = 1", "fits none of the suite's problems"},
  };
  for (const auto& [text, message] : mistakes) {
    constart(text);
    const Outcome outcome = sweep();
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_FALSE(fs::exists("my sweep/history"));
}

TEST_F(SweepTest, TheShippedNightlyFileIsValid) {
  EXPECT_THAT(run({"sweep", SOURCE_DIR "/configs/nightly.toml", "--accept"}).err,
              HasSubstr("has no run yet"));
}

}  // namespace
}  // namespace kb
