#include "records/run_output.h"

#include <sys/resource.h>

#include <csignal>

#include "sample_rows.h"

namespace kb {
namespace {

using std::filesystem::exists;

class RunOutputTest : public ProgramTest {
 protected:
  void interrupt_after(size_t count, const std::string& path = "out.csv") {
    RunOutput({path}, provenance_).add({rows_.data(), count});
  }

  std::vector<ResultRow> rows_ = {sample_row(8), sample_row(16), sample_row(32)};
  Provenance provenance_{.settings = {{"seed", "1"}},
                         .backends = {{"native", {{"code_hash", "a"}}}}};
};

TEST_F(RunOutputTest, OnlyACompleteRunReplacesAFile) {
  replace_file("out.csv", "old");
  interrupt_after(2);
  EXPECT_EQ(read_file("out.csv"), "old");
  EXPECT_EQ(read_results("out.csv.partial").size(), 2);

  RunOutput output({"out.csv", true}, provenance_);
  EXPECT_EQ(output.resumed_rows().size(), 2);
  output.finish(rows_, provenance_);
  EXPECT_EQ(read_file("out.csv"), result_text(rows_));
  EXPECT_EQ(read_provenance("out.csv").value().settings, provenance_.settings);
  EXPECT_FALSE(exists("out.csv.partial") || exists("out.csv.partial.json"));
}

TEST_F(RunOutputTest, ResumeDropsOnlyARowThatWasCutShort) {
  interrupt_after(2);
  std::filesystem::resize_file("out.csv.partial", read_file("out.csv.partial").size() - 30);
  RunOutput output({"out.csv", true}, provenance_);
  EXPECT_EQ(output.resumed_rows().size(), 1);
  output.add({&rows_[1], 2});
  EXPECT_EQ(read_file("out.csv.partial"), result_text(rows_));
}

TEST_F(RunOutputTest, ResumeRefusesOtherSettingsOrCodeAndLosesNothing) {
  interrupt_after(2);
  Provenance other = provenance_;
  other.settings["seed"] = "2";
  EXPECT_THAT(error_from([&] {
                RunOutput({"out.csv", true}, other);
              }),
              HasSubstr("seed ('1' against '2')"));
  other = provenance_;
  other.backends["native"]["code_hash"] = "b";
  EXPECT_THAT(error_from([&] {
                RunOutput({"out.csv", true}, other);
              }),
              HasSubstr("the code of native"));
  EXPECT_EQ(RunOutput({"out.csv", true}, provenance_).resumed_rows().size(), 2);
}

TEST_F(RunOutputTest, StartingAgainSetsInterruptedRowsAside) {
  interrupt_after(2);
  interrupt_after(1);
  EXPECT_THAT(RunOutput({"out.csv"}, provenance_).notices().at(0), HasSubstr("out.csv.partial.2"));
  EXPECT_EQ(read_results("out.csv.partial.1").size(), 2);
  EXPECT_EQ(read_results("out.csv.partial.2").size(), 1);
  EXPECT_FALSE(exists("out.csv.partial"));
}

TEST_F(RunOutputTest, TwoRunsAtOnceNeverShareAFile) {
  RunOutput first({}, provenance_);
  RunOutput second({}, provenance_);
  EXPECT_THAT(first.path().string(), testing::MatchesRegex("results/[0-9]{8}T[0-9]{6}Z_gemm.csv"));
  EXPECT_LT(first.path(), second.path());
  EXPECT_THAT(error_from([&] { RunOutput({first.path()}, provenance_); }),
              HasSubstr("another run"));

  EXPECT_FALSE(exists("results/latest.csv"));
  first.finish(rows_, provenance_);
  EXPECT_EQ(read_results("results/latest.csv").size(), 3);
  EXPECT_TRUE(read_provenance("results/latest.csv"));
  EXPECT_NE(RunOutput({}, provenance_).path(), first.path());
}

TEST_F(RunOutputTest, LatestNeverCostsAFile) {
  RunOutput first({}, provenance_);
  first.finish(rows_, provenance_);
  RunOutput({"results/latest.csv"}, provenance_).finish({rows_.data(), 1}, provenance_);
  RunOutput({}, provenance_).finish({rows_.data(), 2}, provenance_);
  EXPECT_EQ(read_results(first.path()).size(), 3);
  EXPECT_EQ(read_results("results/latest.csv").size(), 1);
}

TEST_F(RunOutputTest, DevicesAreWrittenToAndLeftAsTheyAre) {
  RunOutput output({"/dev/null"}, provenance_);
  output.add(rows_);
  output.finish(rows_, provenance_);
  EXPECT_TRUE(std::filesystem::is_character_file("/dev/null"));
  EXPECT_FALSE(exists("/dev/null.json"));
  EXPECT_THAT(error_from([&] { RunOutput({"/dev/full"}, provenance_); }), HasSubstr("No space"));
  EXPECT_THAT(error_from([&] { RunOutput({"."}, provenance_); }), HasSubstr("it is a folder"));
  EXPECT_THAT(error_from([&] {
                RunOutput({"-", true}, provenance_);
              }),
              HasSubstr("--resume needs"));
}

TEST_F(RunOutputTest, AFullDiskKeepsTheRowsThatFitted) {
  RunOutput output({"out.csv"}, provenance_);
  output.add({rows_.data(), 2});
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{read_file("out.csv.partial").size() + 20, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string error = error_from([&] { output.add({&rows_[2], 1}); });
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(error, HasSubstr("cannot write out.csv.partial"));
  EXPECT_EQ(read_file("out.csv.partial"), result_text({rows_.data(), 2}));
  EXPECT_THAT(output.resume_advice(), HasSubstr("--resume -o out.csv"));
}

}  // namespace
}  // namespace kb
