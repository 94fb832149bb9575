#include <cfenv>
#include <future>

#include "backend_test.h"
#include "backends/compiled/kernel_builder.h"
#include "backends/plugin/plugin.h"

namespace kb {
namespace {

using testing::ElementsAre;
using testing::ThrowsMessage;

// The least that is a kernel, with its factor in a header beside it.
constexpr char kTinyKernel[] = R"(#include <kernel_bench/plugin.h>
#include "my factor.h"
static const char* supports(const kb_problem* p) { return 0; }
static void run(const kb_problem* p, const kb_operands* o, void* state) {
  const float *a = o->a, *b = o->b;
  for (long i = 0; i < KB_M * KB_N; ++i) {
    float sum = 0;
    for (long k = 0; k < KB_K; ++k) sum += a[i / KB_N * KB_K + k] * b[i % KB_N * KB_K + k];
    ((float*)o->c)[i] = FACTOR * sum;
  }
}
const kb_plugin* kb_get_plugin(void) {
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "tiny", supports, 0, run, 0};
  return &plugin;
}
)";

class CompiledTest : public BackendTest {
 protected:
  void write_kernel(const Path& folder, const std::string& factor) {
    replace_file(folder_ / folder / "tiny.c", kTinyKernel);
    // The comment keeps one test run's builds from the next one's.
    replace_file(folder_ / folder / "my factor.h",
                 "#define FACTOR " + factor + " // " + folder_.string() + "\n");
  }
  Rows measure_tiny(const std::string& keys) {
    return measure("--dtype f32 --shape 3x5x40 --backend compiled:" + keys);
  }
};

TEST_F(CompiledTest, TheTemplateIsRightAcrossBlocksTypesAndEpilogues) {
  expect_ok(measure("--backend compiled --shape 389x531x259:TN --dtype f16"), 1);
  expect_ok(measure("--backend compiled:flags=O2 --shape 7x35x9:TT --batch_count 3 --dtype bf16 "
                    "f64 --epilogue bias+gelu+relu3"),
            2);
  expect_ok(measure("--backend compiled:flags=O2 --shape 1x35x99:NN --dtype i8 --epilogue "
                    "bias+relu+requantize"),
            1);
  expect_ok(measure("--backend compiled:flags=native+fast_math --shape 50x50x4 --dtype f32 "
                    "--epilogue pow=1.4"),
            1);
}

TEST_F(CompiledTest, TheTemplateHasEveryFeature) {
  const std::string all =
      "--backend compiled:flags=O2 --lda +3 --ldb +1 --ldc +2 --alpha -3 --beta 2 ";
  expect_ok(measure(all + "--shape 4+0+9x600x17:TN --dtype u8 --weights packed --epilogue bias"),
            1);
  expect_ok(measure(all + "--shape 9x20x17 --dtype f8e5m2fnuz --batch_count 2 --broadcast a"), 1);
}

TEST_F(CompiledTest, ASourceWithoutFeaturesIsUnsupportedEvenIfItDoesNotCompileForThem) {
  write_kernel(".", "1");
  replace_file("tiny.c", read_file("tiny.c") + "_Static_assert(KB_DTYPE == KB_F32, \"f32 only\");");
  const Rows result =
      measure("--dtype f32 u8 --shape 3x5x40 --beta 1 --backend compiled:source=tiny.c");
  ASSERT_EQ(result.rows.size(), 2) << result.err;
  for (const CsvRecord& row : result.rows) {
    EXPECT_EQ(row.at("status"), "unsupported");
    EXPECT_THAT(row.at("note"), HasSubstr("does not list alpha and beta"));
  }
}

TEST_F(CompiledTest, ClangBuildsTheTemplateToo) {
  if (!find_program("clang++")) GTEST_SKIP() << "no clang++ on PATH";
  expect_ok(measure("--backend compiled:cxx=clang++,flags=O2,relu3=branch --shape 7x35x9 --dtype "
                    "f16 --epilogue relu3"),
            1);
}

TEST_F(CompiledTest, TheHashFollowsHeadersAndFlagsButNotThePlace) {
  const auto hash = [&](const std::string& keys) {
    return measure_tiny(keys).rows.at(0).at("vmfb_hash");
  };
  write_kernel("here", "1");
  write_kernel("there", "1");
  const std::string first = hash("source=here/tiny.c");
  EXPECT_EQ(hash("source=here/tiny.c"), first);
  EXPECT_EQ(hash("source=there/tiny.c"), first);
  EXPECT_NE(hash("source=here/tiny.c,flags=O2"), first);

  write_kernel("here", "2");
  const Rows edited = measure_tiny("source=here/tiny.c");
  EXPECT_EQ(edited.rows.at(0).at("status"), "wrong");
  EXPECT_NE(edited.rows.at(0).at("vmfb_hash"), first);
}

TEST_F(CompiledTest, AHeaderEditedBetweenTheProcessesOfARowIsAnError) {
  write_kernel(".", R"((rename("next.h", "my factor.h"), 1))"
                    "\nint rename(const char*, const char*);");
  replace_file("next.h", "#define FACTOR 1");
  const Outcome outcome = run(
      {"--dtype", "f32", "--shape", "3x5x40", "-o", "-", "--backend", "compiled:source=tiny.c"});
  EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
  EXPECT_THAT(parse_records(outcome.out).at(0).at("note"), HasSubstr("its code changed"));
}

TEST_F(CompiledTest, ACompileErrorIsARowAndIsDumped) {
  write_kernel(".", "undeclared_name");
  const Rows result = measure_tiny("source=tiny.c --backend compiled:flags=O2 --dump_dir dump");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.rows.at(0).at("status"), "error");
  EXPECT_THAT(result.rows.at(0).at("note"), HasSubstr("undeclared_name"));
  const Path dump = folder_ / "dump/gemm_3_5_40_f32_f32_tB";
  EXPECT_THAT(read_file(dump / "compiled-source=tiny.c/error.txt"), HasSubstr("undeclared_name"));
  EXPECT_THAT(read_file(dump / "compiled-flags=O2/kernel.s"), HasSubstr("kb_get_plugin"));
  EXPECT_THAT(read_file(dump / "compiled-flags=O2/problem.h"), HasSubstr("KB_K 40"));
}

TEST_F(CompiledTest, RefusesBadKeysBeforeAnythingRuns) {
  expect_refusal("--backend compiled:flags=quick", "unknown flag set 'quick'; the sets are: O2");
  expect_refusal("--backend compiled:cxx=no-such-cxx", "cannot find the compiler no-such-cxx");
  expect_refusal("--backend compiled:source=absent.cpp", "absent.cpp");
  expect_refusal("--backend compiled --dump_dir /dev/null/dump", "/dev/null/dump");
}

TEST_F(CompiledTest, LoadingFastMathCodeLeavesTheFloatingPointMode) {
  ASSERT_EQ(
      run_command({"cc", "-Ofast", "-shared", "-fPIC", "-I" + std::string(SOURCE_DIR) + "/include",
                   std::string(SOURCE_DIR) + "/examples/plugin.c", "-o", "fast.so"})
          .exit_code,
      0);
  const Plugin plugin(folder_ / "fast.so");
  const volatile float smallest_normal = 0x1p-126F;
  EXPECT_NE(smallest_normal / 2, 0);
}

TEST_F(CompiledTest, ConcurrentBuildsAgreeAndLaterOnesAreCached) {
  setenv("XDG_CACHE_HOME", folder_.c_str(), 1);
  std::atomic<int> builds = 0;
  const auto build = [&] {
    return cached_build("recipe", "", [&](const Path& folder) {
      ++builds;
      replace_file(folder / "product", "whole");
      return std::vector<Path>();
    });
  };
  std::vector<std::future<Build>> racing(8);
  for (auto& racer : racing) racer = std::async(std::launch::async, build);
  for (auto& racer : racing) EXPECT_EQ(read_file(racer.get().folder / "product"), "whole");
  builds = 0;
  std::filesystem::remove_all(build().folder);
  EXPECT_EQ(builds, 0);
  EXPECT_EQ(read_file(build().folder / "product"), "whole");
  EXPECT_EQ(builds, 1);
  unsetenv("XDG_CACHE_HOME");
}

TEST_F(CompiledTest, AblationMeasuresOnlyBuildsThatDiffer) {
  write_kernel(".", "1");
  const Outcome outcome =
      run({"ablate", "-o", "out.csv", "--iterations", "1", "--dtype", "f32", "--shape", "3x5x40",
           "--backend", "compiled:source=tiny.c", "--flags", "-ffast-math -DUNUSED -g"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("-DUNUSED +identical code +identical code"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("-ffast-math +[-+][0-9.]+% \\["));
  std::vector<std::string> labels;
  for (const CsvRecord& row : parse_records(read_file(folder_ / "out.csv"))) {
    labels.push_back(row.at("backend"));
  }
  EXPECT_THAT(labels, ElementsAre("none", "only -ffast-math", "all", "without -ffast-math"));
}

TEST_F(CompiledTest, FlagSetsComposeAndFollowTheCompiler) {
  replace_file(folder_ / "flags.toml", R"(
[sets.mine]
uses = "native"
common = "-a -b"
icx = ["-xHost"]
[compilers]
icx = "Intel"
)");
  const FlagSets sets(folder_ / "flags.toml");
  EXPECT_THAT(sets.expand("mine+scalar", "Intel(R) oneAPI"),
              ElementsAre("-O3", "-march=native", "-a", "-b", "-xHost"));
  EXPECT_THAT(sets.expand("scalar", "Debian clang version 14"),
              ElementsAre("-fno-vectorize", "-fno-slp-vectorize"));
  EXPECT_THAT(sets.expand("O3+-march=armv8-a+dotprod --param x=1 unroll", ""),
              ElementsAre("-O3", "-march=armv8-a+dotprod", "--param", "x=1", "-funroll-loops"));
}

TEST_F(CompiledTest, ABadFlagFileIsRefusedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"[sets.a]\ngnu = []", "line 2: unknown key 'gnu'"},
      {"[sets.a]\ncommon = [3]", "line 2: expected text"},
      {"\n[set.a]", "line 2: unknown key 'set'"},
      {"version = 2", "version 1"},
      {"[sets.a", "line 1"},
      {"[sets.a]\nuses = ['a']", "uses itself"}};
  for (const auto& [text, message] : cases) {
    replace_file(folder_ / "flags.toml", text);
    EXPECT_THAT([&] { FlagSets(folder_ / "flags.toml").expand("a", ""); },
                ThrowsMessage<Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace kb
