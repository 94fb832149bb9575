#include <set>

#include "program.h"

namespace kb {
namespace {

using testing::AllOf;

// kernel-bench 0.2.0 wrote this history and this interrupted run. Never edit them.
class Upgrade : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    std::filesystem::copy(SOURCE_DIR "/tests/sweep/release_0.2.0", ".",
                          std::filesystem::copy_options::recursive);
  }

  static void edit(const Path& file, const std::string& from, const std::string& to) {
    std::string text = read_file(file);
    ASSERT_THAT(text, HasSubstr(from));
    replace_file(file, text.replace(text.find(from), from.size(), to));
  }
  // The value of the first such key in a JSON file.
  static std::string value_in(const Path& file, const std::string& key) {
    const std::string text = read_file(file);
    const size_t start = text.find('"' + key + "\": \"") + key.size() + 5;
    return text.substr(start, text.find('"', start) - start);
  }
  static std::vector<Path> runs() {
    const std::set<Path> sorted(std::filesystem::directory_iterator("history/runs"), {});
    return {sorted.begin(), sorted.end()};
  }
  // Makes the latest run look as if an earlier release had written it.
  static void age_latest_run() {
    const Path record = runs().back() / "run.json";
    const std::string hash = value_in(record, "program_hash");
    while (read_file(record).find(hash) != std::string::npos) edit(record, hash, "earlier");
  }
  static void use_table(const std::string& rows) {
    replace_file("calls.csv", "M,N,K,dtype,beta,count\n" + rows);
    replace_file("sweep.toml",
                 "history = 'history'\nthreshold = 100000\nthreads = 1\niterations = 1\n"
                 "problems = ['calls.csv']\n");
  }

  std::string sweep(int exit_code) {
    const Outcome outcome = run({"sweep", "sweep.toml"});
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.out << outcome.err;
    return outcome.out;
  }
};

TEST_F(Upgrade, RowsThatNewDefaultsChangeGetANewBaselineAndOneNotice) {
  EXPECT_THAT(
      sweep(0),
      AllOf(HasSubstr("model: a new default for cache, weights has changed 2 rows"),
            HasSubstr("gemm_1_256_512_bf16_f32_tB (bf16 result, host_cpu, native, 1 thread, hot) "
                      "is now gemm_1_256_512_bf16_f32_tB_packed"),
            HasSubstr("calls: a new default for beta, dtype, lda, weights has changed 3 rows"),
            Not(HasSubstr("missing")), Not(HasSubstr("had none"))));
  EXPECT_THAT(read_file("history/report.html"),
              AllOf(HasSubstr("A new default has changed 5 rows"),
                    HasSubstr("gemm_24_24_24_f32_f32_tB_lda40"),
                    HasSubstr("replaced by a new default"), Not(HasSubstr("missing"))));

  EXPECT_EQ(sweep(0), "");
  EXPECT_THAT(read_file("history/report.html"), Not(HasSubstr("baseline is now")));
  const Outcome diff = run({"diff", runs().front(), runs().back(), "--threshold", "100000"});
  EXPECT_EQ(diff.exit_code, 0);
  EXPECT_THAT(diff.out, HasSubstr("5 rows skipped: a new default"));

  // Overriding the default brings the old baseline back.
  edit("sweep.toml", "name = \"model\"", "name = \"model\"\ncache = \"hot\"\nweights = \"none\"");
  EXPECT_EQ(sweep(0), "");

  // From here on, the inputs are known, also of the rows that kept their baseline.
  edit("calls.csv", "12,24,24,N,T,f32,24,0", "12,24,24,N,T,f32,24,1");
  edit("calls.csv", "24,24,24,N,T,f32,40,0\n", "");
  EXPECT_THAT(sweep(3),
              AllOf(HasSubstr("2 missing"), HasSubstr("missing    gemm_12_24_24_f32_f32_tB ("),
                    HasSubstr("missing    gemm_24_24_24_f32_f32_tB_lda40")));
}

TEST_F(Upgrade, WhatTheUserChangesAtTheSameTimeIsStillMissing) {
  edit("sweep.toml", "tokens = [1, 2]", "tokens = [2]");
  edit("sweep.toml", "name = \"plain\"", "name = \"plain\"\ncache = \"cold\"");
  edit("calls.csv", "12,24,24,N,T,f32,24,0\n", "");
  EXPECT_THAT(sweep(3),
              AllOf(HasSubstr("3 missing"), HasSubstr("missing    gemm_1_256_512"),
                    HasSubstr("missing    gemm_16_16_16"), HasSubstr("missing    gemm_12_24_24"),
                    HasSubstr("a new default for cache, weights has changed 1 row")));
}

TEST_F(Upgrade, ARowFailsIfNothingInItsPlaceIsOk) {
  // This plug-in knows only the plain f32 product.
  edit("sweep.toml", "name = \"calls\"",
       "name = \"calls\"\nbackend = \"plugin:label=native,lib=" BUILD_DIR
       "/tests/sweep/libsweep_kernel_usual.so\"");
  EXPECT_THAT(sweep(3), testing::ContainsRegex("failed +gemm_24_24_24_f32_f32_tB_lda40 [^\n]*"
                                               "unsupported[^\n]* in the place of gemm_24_24_24"));
}

TEST_F(Upgrade, ALaterReleaseMayMakeOneRowOfSeveral) {
  std::filesystem::remove_all("history");
  use_table("8,8,8,f32,1,2\n8,8,8,f16,2,3\n8,8,8,bf16,2,9\n");
  sweep(0);
  age_latest_run();
  const Path record = runs().back() / "run.json";
  use_table("8,8,8,f32,0,5\n");
  EXPECT_THAT(sweep(3), HasSubstr("3 missing")) << "the file is known to have changed";
  // As if the importer now read that very file as one kind of call.
  edit(record, value_in(record, "problems_hash"),
       value_in(runs().back() / "run.json", "problems_hash"));
  EXPECT_THAT(sweep(3), AllOf(HasSubstr("has changed 2 rows"), HasSubstr("1 missing"),
                              HasSubstr("missing    gemm_8_8_8_bf16")));
}

TEST_F(Upgrade, AnInterruptedRunIsResumedOnlyWithItsOwnCode) {
  const std::vector<std::string> command = {"--dtype", "f32",       "--shape", "8x8x8",
                                            "9x9x9",   "--threads", "1",       "--iterations",
                                            "40",      "--resume",  "-o",      "stopped.csv"};
  const std::string partial = read_file("stopped.csv.partial");
  const Outcome refused = run(command);
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("the code of native"), HasSubstr("rows are untouched")));
  EXPECT_EQ(read_file("stopped.csv.partial"), partial);

  // As for a library, whose code is the same under both releases.
  run({"--dtype", "f32", "--shape", "8x8x8", "--threads", "1", "--iterations", "1", "-o", "a.csv"});
  edit("stopped.csv.partial.json", value_in("stopped.csv.partial.json", "code_hash"),
       value_in("a.csv.json", "code_hash"));
  EXPECT_EQ(run(command).exit_code, 0);
  const std::vector<CsvRecord> rows = parse_records(read_file("stopped.csv"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].at("median_microseconds"), parse_records(partial).at(0)["median_microseconds"]);
  EXPECT_EQ(rows[1].at("ok"), "True");
}

}  // namespace
}  // namespace kb
