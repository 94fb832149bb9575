#include "analysis/trend.h"
#include "history/baseline.h"
#include "sample_rows.h"

namespace kb {
namespace {

// Users keep such files for years. Never edit them: a new format gets a folder of its own.
class FormatOneTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    std::filesystem::copy(SOURCE_DIR "/tests/records/format_1", ".",
                          std::filesystem::copy_options::recursive);
  }
};

TEST_F(FormatOneTest, ResultsOpen) {
  const std::vector<ResultRow> rows = read_results("results.csv");
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[1].status, Status::unsupported);
  EXPECT_EQ(
      identity_of(rows[3]),
      "gemm_64_32_128_i8_i32_tA_b2_bias_relu (i32 result, host_cpu, onednn, 2 threads, cold)");
  EXPECT_EQ(rows[3].median_microseconds, 6.8088);
  EXPECT_EQ(rows[3].speedup_low, 0.7184);
  EXPECT_EQ(rows[3].control_ratio, 0.002204273);

  const Provenance provenance = read_provenance("results.csv").value();
  EXPECT_EQ(provenance.machine.fingerprint, rows[0].host);
  EXPECT_EQ(provenance.backends.at("onednn").at("version"), "2.6.3");
  EXPECT_EQ(provenance.shard.total_problems, 2);
  EXPECT_NEAR(provenance.peaks.value().operations_per_second.at(Dtype::i8), 2.132e12, 1e9);
}

TEST_F(FormatOneTest, TheHistoryAndItsSweepFileOpen) {
  const History history("history");
  EXPECT_EQ(history.baseline_runs(), std::vector<std::string>{"20270102T132919Z"});
  const Baseline baseline(history);
  EXPECT_EQ(baseline.origin_of(baseline.rows().at(0)).code.spec, "native:label=ours");

  std::vector<StoredRun> runs;
  for (const std::string& name : history.run_names()) {
    runs.push_back(read_run(history.run_folder(name)));
  }
  EXPECT_EQ(runs.at(1).record.slower_since.at(identity_of(baseline.rows().at(0))),
            "20270102T132920Z");
  EXPECT_NEAR(find_trends(runs).at(0).points.at(1).change_percent.value(), 94.8, 0.1);

  const Outcome outcome = run({"sweep", "sweep.toml", "--accept"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("The baseline is now run 20270102T132920Z, with 2 ok rows"));
}

TEST_F(FormatOneTest, ANewRunIsJudgedAgainstTheHistory) {
  const Outcome outcome = run({"sweep", "sweep.toml", "--verbose"});
  EXPECT_THAT(outcome.exit_code, testing::AnyOf(0, 1)) << outcome.out;  // It is another machine.
  const History history("history");
  EXPECT_EQ(history.record_of(history.run_names().back()).judgements.size(), 2);
}

TEST_F(FormatOneTest, LaterAndDamagedFilesAreNamed) {
  const std::string text = read_file("results.csv.json");
  replace_file("results.csv.json",
               replaced(text, "\"format_version\": 1", "\"format_version\": 2"));
  EXPECT_THAT(error_from([] { read_provenance("results.csv"); }),
              HasSubstr("needs a later kernel-bench"));
  replace_file("results.csv.json", text.substr(0, 100));
  EXPECT_THAT(error_from([] { read_provenance("results.csv"); }),
              HasSubstr("results.csv.json is damaged"));
  EXPECT_EQ(run({"diff", "results.csv", "results.csv"}).exit_code, 0);
}

}  // namespace
}  // namespace kb
