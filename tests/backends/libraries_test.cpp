#include <cstdlib>

#include "backend_test.h"
#include "backends/cblas/cblas.h"
#include "backends/common/narrow.h"
#include "backends/onednn/onednn.h"

#include "reference.h"

namespace kb {
namespace {

using testing::ThrowsMessage;

// Skips a test where the library is not installed, or cannot do the type on this CPU.
class LibraryTest : public testing::TestWithParam<std::tuple<std::string, Dtype>> {
 protected:
  void SetUp() override {
    const auto& [library, dtype] = GetParam();
    try {
      backend_ = library == "onednn" ? make_onednn({.threads = 2})
                                     : make_cblas({.keys = {{"lib", library}}, .threads = 2});
      backend_->prepare({8, 8, 8, dtype, dtype});
    } catch (const Error& absent) {
      GTEST_SKIP() << absent.what();
    }
  }
  std::unique_ptr<Backend> backend_;
};

TEST_P(LibraryTest, AgreesWithAPlainLoop) {
  for (const Problem& problem : awkward_problems(std::get<1>(GetParam()))) {
    EXPECT_TRUE(computes(*backend_, problem));
  }
}

TEST_P(LibraryTest, FusesEpiloguesOrDeclines) {
  const auto& [library, dtype] = GetParam();
  if (library != "onednn") {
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

const std::tuple<std::string, Dtype> kLibraryCases[] = {
    {"onednn", Dtype::f32},    {"onednn", Dtype::bf16},    {"onednn", Dtype::f16},
    {"onednn", Dtype::i8},     {"openblas", Dtype::f32},   {"openblas", Dtype::f64},
    {"openblas", Dtype::bf16}, {"openblas64", Dtype::f32}, {"blis", Dtype::f32},
    {"blis", Dtype::f64},      {"mkl", Dtype::f32},        {"mkl", Dtype::f64},
    {"mkl", Dtype::bf16},      {"mkl", Dtype::f16},        {"mkl", Dtype::i8}};
INSTANTIATE_TEST_SUITE_P(Installed, LibraryTest, testing::ValuesIn(kLibraryCases),
                         [](const auto& test) {
                           return std::get<0>(test.param) + '_' +
                                  std::string(name_of(std::get<1>(test.param)));
                         });

TEST_F(BackendTest, OnednnWithoutVnniIsExactOrDeclines) {
  const Rows result = measure(
      "--dtype i8 --shape 300x1x400 --shape 30x20x400 --backend "
      "onednn:env=ONEDNN_MAX_CPU_ISA=AVX512_CORE --backend onednn:env=ONEDNN_MAX_CPU_ISA=AVX2");
  if (result.err.find("this build has no oneDNN") != std::string::npos) GTEST_SKIP() << result.err;
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.rows.at(3).at("status"), "ok");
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
