#include "backend_test.h"
#include "backends/cblas/cblas.h"
#include "backends/onednn/onednn.h"
#include "installed.h"
#include "reference.h"
#include "runtime/isa.h"

namespace kb {
namespace {

using testing::ThrowsMessage;

bool has_level(const char* isa) { return std::ranges::count(detected_isa_levels(), isa) > 0; }

struct LibraryCase {
  std::string name;
  Dtype dtype;

  bool is_onednn() const { return name.starts_with("onednn"); }
  // Some builds have the type on some CPUs only.
  bool may_decline() const {
    if (name == "aocl" && is_integer(dtype)) return !has_level("avx512vnni");
    if (is_fp8(dtype)) return is_onednn();
    if (dtype != Dtype::f16 && dtype != Dtype::bf16) return false;
    return name != "mkl" && name != "aocl" &&
           !(is_onednn() && dtype == Dtype::bf16 && has_level("avx512"));
  }
};

class LibraryTest : public testing::TestWithParam<LibraryCase> {
 protected:
  void SetUp() override {
    if (installed_library(GetParam().name).empty()) {
      GTEST_SKIP() << GetParam().name << " is not installed";
    }
    backend_ = make({});
  }

  static std::unique_ptr<Backend> make(std::map<std::string, std::string> keys, int threads = 2) {
    keys["lib"] = installed_library(GetParam().name);
    return (GetParam().is_onednn() ? make_onednn : make_cblas)({.keys = keys, .threads = threads});
  }

  bool declines_the_type() {
    const Dtype dtype = GetParam().dtype;
    try {
      backend_->prepare(Problem{8, 8, 8}.in_dtype(dtype));
      return false;
    } catch (const Unsupported& reason) {
      EXPECT_TRUE(GetParam().may_decline()) << reason.what();
      EXPECT_THAT(reason.what(), HasSubstr(fmt::format("has no {} ", name_of(dtype))));
      return true;
    }
  }

  std::unique_ptr<Backend> backend_;
};

TEST_P(LibraryTest, AgreesWithAPlainLoop) {
  if (declines_the_type()) return;
  for (const Problem& problem : awkward_problems(GetParam().dtype)) {
    EXPECT_TRUE(computes(*backend_, problem));
  }
}

TEST_P(LibraryTest, AgreesOnEveryFeature) {
  if (declines_the_type()) return;
  const auto alone = make({}, 1);
  const auto other_way = make({{"loop", "parallel"}, {"transpose", "no"}});
  std::vector<Problem> problems;
  std::ranges::sample(problems_with_features(GetParam().dtype), std::back_inserter(problems), 60,
                      std::mt19937(static_cast<int>(GetParam().dtype)));
  for (const Problem& problem : problems) {
    EXPECT_TRUE(computes(*alone, problem));
    if (problem.a.constant || problem.batch > 1 || !problem.groups.empty()) {
      EXPECT_TRUE(computes(*other_way, problem));
    }
  }
}

TEST_P(LibraryTest, FusesEpiloguesOrDeclines) {
  const Dtype dtype = GetParam().dtype;
  if (!GetParam().is_onednn() || declines_the_type()) {
    EXPECT_THROW(backend_->prepare(with_epilogue(dtype, "relu")), Unsupported);
    return;
  }
  for (const char* epilogue : is_integer(dtype)
                                  ? std::vector{"bias+relu", "relu+bias", "bias+requantize"}
                                  : std::vector{"bias+relu", "gelu+bias", "bias+pow=1.3"}) {
    EXPECT_TRUE(computes(*backend_, with_epilogue(dtype, epilogue)));
    EXPECT_TRUE(computes(*backend_, with_epilogue(dtype, epilogue, 3)));
    Problem scaled = with_epilogue(dtype, epilogue);
    scaled.alpha = 2, scaled.beta = -1, scaled.a.constant = true, scaled.weights_in = Input::a;
    EXPECT_TRUE(computes(*backend_, scaled));
  }
}

std::vector<LibraryCase> library_cases() {
  std::vector<LibraryCase> cases = {
      {"openblas", Dtype::f32},    {"openblas", Dtype::f64},   {"openblas", Dtype::bf16},
      {"openblas64", Dtype::f32},  {"blis", Dtype::f32},       {"blis", Dtype::f64},
      {"mkl", Dtype::f64},         {"mkl", Dtype::f8e4m3},     {"mkl", Dtype::f8e5m2},
      {"onednn_3", Dtype::f8e4m3}, {"onednn_3", Dtype::f8e5m2}};
  // Where all run in one process, the first to load a libstdc++ must be the one with the newest.
  for (const char* name : {"onednn_3", "onednn_3_2", "onednn", "mkl"}) {
    for (const Dtype dtype : {Dtype::f32, Dtype::bf16, Dtype::f16, Dtype::i8, Dtype::u8}) {
      cases.push_back({name, dtype});
    }
  }
  for (const Dtype dtype : {Dtype::f32, Dtype::f64, Dtype::bf16, Dtype::i8, Dtype::u8}) {
    cases.push_back({"aocl", dtype});
  }
  return cases;
}

std::ostream& operator<<(std::ostream& out, const LibraryCase& test) {
  return out << test.name << '_' << name_of(test.dtype);
}

INSTANTIATE_TEST_SUITE_P(Installed, LibraryTest, testing::ValuesIn(library_cases()),
                         testing::PrintToStringParamName());

TEST_F(BackendTest, OnednnWithoutVnniIsExactOrDeclines) {
  if (installed_library("onednn").empty()) GTEST_SKIP() << "onednn is not installed";
  const Rows result = measure(
      "--dtype i8 --shape 300x1x400 --shape 30x20x400 --backend "
      "onednn:env=ONEDNN_MAX_CPU_ISA=AVX512_CORE --backend onednn:env=ONEDNN_MAX_CPU_ISA=AVX2");
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.rows.at(3).at("status"), "ok");
}

TEST_F(BackendTest, OnednnIsTheOneThatIsNamed) {
  const Path latest = installed_library("onednn_3"), early = installed_library("onednn_3_2");
  if (latest.empty() || early.empty()) GTEST_SKIP() << "needs scripts/install-peers";
  for (const std::string& setting : {"lib=" + early.string(), "lib=" + early.parent_path().string(),
                                     "env=LD_LIBRARY_PATH=" + early.parent_path().string()}) {
    const Rows result =
        measure(fmt::format("--dtype f32 --shape 9x70x5 --backend onednn:label=latest,lib={} "
                            "--backend onednn:label=early,{}",
                            latest.parent_path().parent_path().string(), setting));
    expect_ok(result, 2);
    EXPECT_THAT(result.err, HasSubstr("latest: oneDNN 3."));
    EXPECT_THAT(result.err, HasSubstr(canonical(latest).string()));
    EXPECT_THAT(result.err, HasSubstr("early: oneDNN 3.2."));
    EXPECT_NE(result.rows.at(0).at("vmfb_hash"), result.rows.at(1).at("vmfb_hash"));
  }
}

TEST_F(BackendTest, OnednnSaysWhyALibraryIsOfNoUse) {
  expect_refusal("--backend onednn:lib=.", "cannot find oneDNN at .");
  expect_refusal("--backend onednn:lib=libm.so.6", "does not export dnnl_version");
  for (const std::string version : {"2, 3, 0", "4, 0, 0"}) {
    compile("libdnnl.so.2",
            "int* dnnl_version(void) { static int v[8] = {" + version + "}; return v; }");
    // It is found before any later version of the system's.
    expect_refusal("--backend onednn:env=LD_LIBRARY_PATH=" + folder_.string(), "takes 2.6 to 3.x");
  }
}

TEST_F(BackendTest, APluginGetsTheOnednnThatItLinks) {
  const Path onednn = installed_library("onednn_3");
  if (onednn.empty() || installed_library("onednn").empty()) {
    GTEST_SKIP() << "needs scripts/install-peers";
  }
  compile("mine.so", R"(
    #include <dnnl.h>
    #include <kernel_bench/plugin.h>
    static const char* supports(const kb_problem* p) {
      return dnnl_version()->major == 3 ? 0 : "another oneDNN";
    }
    static void run(const kb_problem* p, const kb_operands* o, void* state) {
      dnnl_sgemm('N', 'T', p->m, p->n, p->k, 1, o->a, p->k, o->b, p->k, 0, o->c, p->n);
    }
    const kb_plugin* kb_get_plugin(void) {
      static const kb_plugin plugin = {KB_PLUGIN_VERSION, "sgemm", supports, 0, run, 0};
      return &plugin;
    })",
          {"-I", onednn.parent_path() / "../include", onednn,
           "-Wl,-rpath," + onednn.parent_path().string()});
  expect_ok(measure("--dtype f32 --shape 32x64x48 --backend onednn --backend plugin:lib=./mine.so"),
            2);
}

TEST_F(BackendTest, MklsHashCoversTheFilesThatItLoadsLater) {
  const std::string mkl = installed_library("mkl");
  if (mkl.empty()) GTEST_SKIP() << "mkl is not installed";
  const BackendFacts facts = make_cblas({.keys = {{"lib", mkl}}})->describe();
  EXPECT_THAT(facts.libraries, testing::Contains(testing::ContainsRegex("libmkl_(def|mc|avx)")));
}

// What a row tells of the way in which a library was called.
class CallsTest : public BackendTest {
 protected:
  void expect_call(const std::string& words, const std::string& kernel, const std::string& note) {
    const Rows result = measure(words);
    ASSERT_EQ(result.rows.size(), 1) << result.err;
    expect_ok(result, 1);
    EXPECT_THAT(result.rows[0].at("kernel"), HasSubstr(kernel));
    EXPECT_THAT(result.rows[0].at("note"), HasSubstr(note));
    if (note.find("unpacked") == std::string::npos) {
      EXPECT_THAT(result.rows[0].at("note"), Not(HasSubstr("unpacked")));
    }
  }
};

TEST_F(CallsTest, OnednnPacksEitherOperandAndLoopsOverGroups) {
  if (installed_library("onednn").empty()) GTEST_SKIP() << "onednn is not installed";
  const std::string words = "--dtype f32 --weights packed --backend onednn";
  expect_call(words + " --shape 70x4x30 --weights_in a", "+transposed", "transposes C");
  expect_call(words + " --shape 70x64x30 --weights_in a", "", "gets these weights unpacked");
  expect_call(words + " --shape 1+2+3+4+0+5+6+7+8x20x30", "", "groups, which our threads share");
  expect_refusal(words + ":loop=sometimes", "choose from auto, serial, parallel");
}

TEST_F(CallsTest, MklUsesItsPackAndGroupedRoutines) {
  const std::string mkl = installed_library("mkl");
  if (mkl.empty()) GTEST_SKIP() << "mkl is not installed";
  const std::string words = "--dtype f32 --backend cblas:lib=" + mkl;
  expect_call(words + " --shape 9x70x30 --weights packed", "cblas_sgemm_compute", "");
  expect_call(words + " --shape 4+0+5x70x30", "cblas_sgemm_batch", "");
  // Its packed copies of these would take hundreds of gigabytes.
  expect_call(words + " --shape 2x32x32 --weights packed --cache weights", "cblas_sgemm",
              "unpacked");
}

TEST_F(CallsTest, TheExampleGivesMklItsBestKernelsOnAnyCpu) {
  const std::string mkl = installed_library("mkl");
  if (mkl.empty()) GTEST_SKIP() << "mkl is not installed";
  compile("any.so", read_file(SOURCE_DIR "/examples/mkl_any_vendor.c"));
  const Rows result = measure(
      "--dtype i8 --shape 9x70x30 --weights packed --backend cblas:env=LD_PRELOAD=./any.so,lib=" +
      mkl);
  expect_ok(result, 1);
  if (has_level("avx2")) {
    EXPECT_THAT(result.err, testing::ContainsRegex("MKL [0-9.]+, avx"));
  }
}

TEST_F(CallsTest, AoclUsesLpgemm) {
  const std::string aocl = installed_library("aocl");
  if (aocl.empty()) GTEST_SKIP() << "aocl is not installed";
  const std::string words = " --backend cblas:lib=" + aocl;
  expect_call("--dtype bf16 --shape 9x70x30 --weights packed" + words, "obf16+reordered", "");
  expect_call("--dtype f32 --shape 9x70x30" + words + ",routine=lpgemm", "aocl_gemm_f32", "");
  expect_call("--dtype f64 --shape 9x70x30 --weights packed" + words, "cblas_dgemm:", "unpacked");
  if (has_level("avx512vnni")) {  // This kernel rounds a large C.
    expect_call("--dtype i8 --raw_accumulators --shape 1x70x30 --beta 1" + words, "s8s8s32", "");
  }
}

TEST_F(CallsTest, APlainBlasSaysWhatItLacks) {
  if (installed_library("openblas").empty()) GTEST_SKIP() << "openblas is not installed";
  const std::string words = " --backend cblas:lib=openblas --shape 4+0+5x70x30 --weights packed";
  expect_call("--dtype f32" + words, "cblas_sgemm", "gets these weights unpacked");
  EXPECT_THAT(measure("--dtype f8e4m3fnuz" + words).rows.at(0).at("note"),
              HasSubstr("has no f8e4m3fnuz GEMM"));
}

TEST(Cblas, ReportsTheCountThatOpenBlasClampsTo) {
  if (installed_library("openblas").empty()) GTEST_SKIP() << "openblas is not installed";
  BackendFacts facts = make_cblas({.keys = {{"lib", "openblas"}}, .threads = 1024})->describe();
  EXPECT_THAT(facts.details["build"],
              testing::AnyOf(testing::EndsWith("MAX_THREADS=" + facts.details["threads"]),
                             HasSubstr("SINGLE_THREADED")));
}

TEST(Cblas, SaysWhyALibraryIsOfNoUse) {
  const auto load = [](const char* library) {
    return [library] { make_cblas({.keys = {{"lib", library}}}); };
  };
  EXPECT_THAT(load("nosuchblas"), ThrowsMessage<Error>(HasSubstr("cannot find the CBLAS library")));
  EXPECT_THAT(load("libm.so.6"), ThrowsMessage<Error>(HasSubstr("does not export cblas_sgemm")));
  EXPECT_THAT(load(SOURCE_DIR "/CMakeLists.txt"), ThrowsMessage<Error>(HasSubstr("invalid ELF")));
}

}  // namespace
}  // namespace kb
