#include "backend_test.h"
#include "backends/cblas/cblas.h"
#include "backends/common/narrow.h"
#include "backends/onednn/onednn.h"
#include "installed.h"
#include "reference.h"
#include "runtime/isa.h"

namespace kb {
namespace {

using testing::ThrowsMessage;

struct LibraryCase {
  std::string name;
  Dtype dtype;

  bool is_onednn() const { return name.starts_with("onednn"); }
  // Some builds have the type on some CPUs only.
  bool may_decline() const {
    if (dtype != Dtype::f16 && dtype != Dtype::bf16) return false;
    const bool has_avx512 = std::ranges::count(detected_isa_levels(), "avx512") > 0;
    return name != "mkl" && !(is_onednn() && dtype == Dtype::bf16 && has_avx512);
  }
};

class LibraryTest : public testing::TestWithParam<LibraryCase> {
 protected:
  void SetUp() override {
    const std::string file = installed_library(GetParam().name);
    if (file.empty()) GTEST_SKIP() << GetParam().name << " is not installed";
    backend_ = (GetParam().is_onednn() ? make_onednn
                                       : make_cblas)({.keys = {{"lib", file}}, .threads = 2});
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
  }
}

std::vector<LibraryCase> library_cases() {
  std::vector<LibraryCase> cases = {{"openblas", Dtype::f32},  {"openblas", Dtype::f64},
                                    {"openblas", Dtype::bf16}, {"openblas64", Dtype::f32},
                                    {"blis", Dtype::f32},      {"blis", Dtype::f64},
                                    {"mkl", Dtype::f64}};
  // Where all run in one process, the first to load a libstdc++ must be the one with the newest.
  for (const char* name : {"onednn_3", "onednn_3_2", "onednn", "mkl"}) {
    for (const Dtype dtype : {Dtype::f32, Dtype::bf16, Dtype::f16, Dtype::i8}) {
      cases.push_back({name, dtype});
    }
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

TEST(Narrowing, RoundsEveryTieToEvenOnAnyNumberOfThreads) {
  for (const Dtype dtype : {Dtype::f16, Dtype::bf16}) {
    const auto widen = dtype == Dtype::f16 ? f32_from_f16 : f32_from_bf16;
    const auto narrow_one = dtype == Dtype::f16 ? f16_from_f32 : bf16_from_f32;
    std::vector<float> values;
    std::vector<uint16_t> expected;
    for (uint16_t bits = 0; std::isfinite(widen(bits + 1)); ++bits) {
      const float tie = widen(bits) + (widen(bits + 1) - widen(bits)) / 2;
      values.insert(values.end(),
                    {-widen(bits), std::nextafter(tie, 0.0F), tie, std::nextafter(tie, INFINITY)});
      for (const int result : {bits | 0x8000, +bits, bits + bits % 2, bits + 1}) {
        expected.push_back(result);
      }
    }
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(narrow_one(values[i]), expected[i]);
    for (const int threads : {1, 3}) {
      std::vector<uint16_t> results(values.size());
      narrow(values.data(), results.data(), dtype, values.size(), threads);
      EXPECT_TRUE(results == expected) << name_of(dtype);
    }
    EXPECT_EQ(widen(narrow_one(3.4e38F)), INFINITY);
    EXPECT_TRUE(std::isnan(widen(narrow_one(f32_with_bits(0x7f800001)))));
  }
  EXPECT_EQ(f32_from_f16(0x3c00), 1);
  EXPECT_EQ(f32_from_f16(0x7bff), 65504);
  EXPECT_EQ(f32_from_f16(0x8001), -0x1p-24);
}

}  // namespace
}  // namespace kb
