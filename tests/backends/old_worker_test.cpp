#include <nlohmann/json.hpp>

#include "backend_test.h"
#include "support/process.h"

namespace kb {
namespace {

constexpr const char* kOldWorker = SOURCE_DIR "/tests/backends/replayed_worker.py";

using OldWorker = BackendTest;

TEST_F(OldWorker, IsMeasuredBesideANewOne) {
  for (const std::string more : {"--iterations=3", "--seed=2"}) {
    const Outcome outcome =
        run({"--dtype", "f32", "--shape", "64x48x32", "--threads", "1", "-o", "-", more,
             "--backend", "native", "--backend", fmt::format("native:exe={}", kOldWorker)});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const CsvRecord row = parse_records(outcome.out).at(1);
    EXPECT_EQ(row.at("status"), "ok");
    EXPECT_EQ(row.at("kernel"), "avx512_hybrid_f32_6x64");
    EXPECT_EQ(row.at("vmfb_hash"), "cd4643a9e93dc01dc41f376779a9b247");
    // Between the recording's sample and its first call.
    EXPECT_THAT(std::stod(row.at("median_microseconds")),
                testing::AllOf(testing::Gt(1.07), testing::Lt(15.6)));
    EXPECT_NE(row.at("speedup"), "");
  }
}

TEST_F(OldWorker, IsNeverAskedForWhatItCannotKnow) {
  std::map<std::string, std::string> problems = kOneProblemForEachFeature;
  problems["--cache weights"] = "--dtype f32 --shape 64x48x32 --cache weights";
  for (const auto& [feature, words] : problems) {
    const Rows result = measure(fmt::format("{} --backend native:exe={}", words, kOldWorker));
    ASSERT_EQ(result.rows.size(), 1) << result.err;
    EXPECT_EQ(result.rows[0].at("status"), "unsupported");
    EXPECT_THAT(result.rows[0].at("note"),
                HasSubstr("is an older build, which does not know " + feature));
  }
}

TEST_F(OldWorker, GoesOnWithThePlainProblemsOfARun) {
  const Rows result =
      measure(fmt::format("--dtype u8 f32 --shape 64x48x32 --backend native:exe={}", kOldWorker));
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.rows.at(0).at("status"), "unsupported");
  EXPECT_EQ(result.rows.at(1).at("status"), "ok");
}

TEST_F(OldWorker, IsNotTakenToLoadTheOnednnThatWasNamed) {
  expect_refusal(fmt::format("--backend onednn:lib=./libdnnl.so.3,exe={}", kOldWorker),
                 "that build has no lib= for onednn");
}

TEST_F(OldWorker, ItsRequestsAreStillAnswered) {
  const std::vector<std::string> lines =
      split(read_file(SOURCE_DIR "/tests/backends/worker_0.2.0.jsonl"), "\n");
  constexpr size_t kOfABackend = 6;  // The rest go only to a supervisor's own build.
  Child worker({{kProgram, "worker"}});
  for (size_t i = 0; i < kOfABackend; ++i) {
    worker.channel().send(lines.at(2 * i));
    const auto then = nlohmann::json::parse(lines.at(2 * i + 1));
    const auto now = nlohmann::json::parse(worker.channel().receive(600).value());
    EXPECT_EQ(now.at("status"), 0) << now;
    EXPECT_EQ(now.at("seconds") > 0, then.at("seconds") > 0) << now;
    for (const auto& [field, value] : then.items()) {
      EXPECT_EQ(now.at(field).type(), value.type()) << field;
    }
  }
}

}  // namespace
}  // namespace kb
