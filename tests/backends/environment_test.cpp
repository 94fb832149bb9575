#include <nlohmann/json.hpp>

#include "backend_test.h"
#include "installed.h"

namespace kb {
namespace {

class EnvironmentTest : public BackendTest {
 protected:
  // One row, and what the provenance says of its backend.
  struct Run : Outcome {
    CsvRecord row;
    nlohmann::json facts;
  };

  Run run_cblas(const std::string& keys, const std::vector<std::string>& environment = {},
                const std::string& threads = "2") {
    const Outcome outcome =
        run({"--dtype", "f32", "--shape", "16x16x16", "--iterations", "1", "--threads", threads,
             "-o", "rows.csv", "--backend", "cblas:label=peer," + keys},
            environment);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return {outcome, parse_records(read_file("rows.csv")).at(0),
            nlohmann::json::parse(read_file("rows.csv.json"))["backends"]["peer"]};
  }
};

TEST_F(EnvironmentTest, ABadOrContradictoryThreadCountIsRefused) {
  expect_refusal("--backend native:threads=0", "from 1 to 1024, not '0'");
  expect_refusal("--backend native:env=OMP_NUM_THREADS=2,1", "not '2,1'");
  expect_refusal("--backend cblas:threads=2,env=MKL_NUM_THREADS=1", "both 2 and 1 threads");
}

TEST_F(EnvironmentTest, TheStartAndTheProvenanceNameTheVersionFileAndTuningVariables) {
  const Path file = installed_library("openblas");
  if (file.empty()) GTEST_SKIP() << "openblas is not installed";
  const Run result = run_cblas("lib=openblas,env=OPENBLAS_VERBOSE=0",
                               {"OPENBLAS_THREAD_TIMEOUT=20", "OPENBLAS_VERBOSE=1",
                                "OPENBLAS_NUM_THREADS=1", "ONEDNN_VERBOSE=0"});
  EXPECT_THAT(result.err, HasSubstr("peer: OpenBLAS 0."));
  EXPECT_THAT(result.err, HasSubstr(canonical(file).string()));
  EXPECT_THAT(result.err, testing::ContainsRegex("inherits .*OPENBLAS_THREAD_TIMEOUT=20"));
  EXPECT_THAT(result.err, HasSubstr("OPENBLAS_NUM_THREADS=1 was set, and not passed"));
  EXPECT_EQ(result.facts["file"], canonical(file).string());
  EXPECT_EQ(result.facts["threads"], "2");
  EXPECT_EQ(result.facts["environment"], "OPENBLAS_VERBOSE=0");
  const std::string inherited = result.facts["inherited"];
  EXPECT_THAT(inherited, HasSubstr("OPENBLAS_THREAD_TIMEOUT=20"));
  EXPECT_THAT(inherited, Not(testing::ContainsRegex("VERBOSE|NUM_THREADS")));
}

// From 1.0, BLIS keeps a count for each calling thread. This stand-in is wrong unless that is 1.
TEST_F(EnvironmentTest, EachThreadThatSharesABatchCallsBlisOnOne) {
  compile("libblis.so", R"(
    static _Thread_local long threads = 2;
    const char* bli_info_get_version_str(void) { return "1.0"; }
    void bli_thread_set_num_threads(long count) { threads = count; }
    void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, const float* a,
                     int lda, const float* b, int ldb, float beta, float* c, int ldc) {
      for (int i = 0; i < m * n; ++i) {
        float sum = 0;
        for (int l = 0; l < k; ++l) sum += a[i / n * lda + l] * b[i % n * ldb + l];
        c[i] = sum * threads;
      }
    })");
  expect_ok(measure("--dtype f32 --shape 4x4x4 --batch_count 4 --backend cblas:lib=./libblis.so"),
            1);
}

struct ThreadCase {
  const char* library;
  const char* variable;
  int run_threads, asked, reported;
};

std::ostream& operator<<(std::ostream& out, const ThreadCase& test) {
  return out << test.library << ' ' << test.variable << " in a run on " << test.run_threads;
}

class ThreadCount : public EnvironmentTest, public testing::WithParamInterface<ThreadCase> {};

TEST_P(ThreadCount, IsHonouredAndReadBack) {
  const auto [library, variable, run_threads, asked, reported] = GetParam();
  const std::string file = installed_library(library);
  if (file.empty()) GTEST_SKIP() << library << " is not installed";
  const Run result =
      run_cblas(fmt::format("lib={},env={}", file, variable), {}, std::to_string(run_threads));
  EXPECT_EQ(result.row.at("threads"), std::to_string(asked));
  EXPECT_EQ(result.facts["threads"], std::to_string(reported));
  const std::string note = fmt::format("runs on {}, not {}", counted(reported, "thread"), asked);
  EXPECT_EQ(result.row.at("note").starts_with(note), reported != asked);
  EXPECT_EQ(result.err.find("peer " + note) != std::string::npos, reported != asked);
}

INSTANTIATE_TEST_SUITE_P(
    Installed, ThreadCount,
    testing::Values(ThreadCase{"openblas", "OMP_NUM_THREADS=1", 2, 1, 1},
                    ThreadCase{"openblas", "OPENBLAS_NUM_THREADS=1", 2, 1, 1},
                    ThreadCase{"openblas", "OPENBLAS_NUM_THREADS=2", 1, 2, 2},
                    ThreadCase{"openblas-serial", "OTHER=1", 2, 2, 1},
                    ThreadCase{"blis", "BLIS_NUM_THREADS=1", 2, 1, 1},
                    ThreadCase{"blis", "BLIS_JC_NT=1", 2, 2, 1},
                    ThreadCase{"blis-serial", "OTHER=1", 2, 2, 1},
                    ThreadCase{"mkl", "MKL_NUM_THREADS=1", 2, 1, 1},
                    ThreadCase{"mkl", "MKL_DOMAIN_NUM_THREADS=MKL_DOMAIN_BLAS=1", 2, 2, 1}));

}  // namespace
}  // namespace kb
