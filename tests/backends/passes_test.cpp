#include "backends/common/passes.h"

#include "gemm/epilogue/fp8.h"
#include "gemm/epilogue/half.h"
#include "reference.h"

namespace kb {
namespace {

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
      convert_matrices(values.data(), {Dtype::f32, 1, std::ssize(values)}, results.data(),
                       {dtype, 1, std::ssize(values)}, threads);
      EXPECT_TRUE(results == expected) << name_of(dtype);
    }
    EXPECT_EQ(widen(narrow_one(3.4e38F)), INFINITY);
    EXPECT_TRUE(std::isnan(widen(narrow_one(f32_with_bits(0x7f800001)))));
  }
  EXPECT_EQ(f32_from_f16(0x3c00), 1);
  EXPECT_EQ(f32_from_f16(0x7bff), 65504);
  EXPECT_EQ(f32_from_f16(0x8001), -0x1p-24);
}

template <class Type>
void expect_the_exact_format(Format format) {
  const auto is_same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  for (int code = 0; code < 256; ++code) {
    const uint8_t bits[] = {uint8_t(code), uint8_t(code + 1)};
    const float value = format.decode(bits, 0), next = format.decode(bits, 1);
    EXPECT_PRED2(is_same, Type::widen(code), value) << code;
    const float tie = (value + next) / 2;
    for (const float x : {value, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)}) {
      EXPECT_PRED2(is_same, Type::widen(Type::narrow(x)), format.nearest(x)) << x;
    }
  }
  EXPECT_PRED2(is_same, Type::widen(Type::narrow(1e30F)), format.nearest(1e30));
  EXPECT_PRED2(is_same, Type::widen(Type::narrow(-1e-30F)), format.nearest(-1e-30));
}

TEST(Fp8, AgreesWithTheExactFormatOnEveryValueAndTie) {
  expect_the_exact_format<F8e4m3>(Dtype::f8e4m3);
  expect_the_exact_format<F8e5m2>(Dtype::f8e5m2);
  expect_the_exact_format<F8e4m3fnuz>(Dtype::f8e4m3fnuz);
  expect_the_exact_format<F8e5m2fnuz>(Dtype::f8e5m2fnuz);
}

TEST(Passes, KeepToPaddedRowsWhenThreadsShareThem) {
  std::mt19937 random;
  const View wide = {Dtype::i32, 77, 131, false, 5, 2};
  const View narrow = {Dtype::i8, 77, 131, false, 3, 2};
  const View transposed = {Dtype::i8, 77, 131, true, 1, 2};
  const TestMatrices first(wide), second(narrow), third(transposed);
  first.randomise(random);
  convert_matrices(first.data(), wide, second.data(), narrow, 3);
  transpose_matrices(second.data(), narrow, third.data(), transposed, 3);
  for (int64_t index = 0; index < 2 * 77 * 131; ++index) {
    const int64_t matrix = index / (77 * 131), i = index / 131 % 77, j = index % 131;
    ASSERT_EQ(third.at(matrix, i, j), first.at(matrix, i, j));
    ASSERT_EQ(second.at(matrix, i, 131), -1);
    ASSERT_EQ(third.at(matrix, 77, j), -1);
  }
}

}  // namespace
}  // namespace kb
