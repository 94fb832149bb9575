#include <limits>

#include "backends/common/fusion.h"
#include "gemm/epilogue/functions.h"
#include "program.h"
#include "reference.h"

namespace kb {
namespace {

using Floats [[gnu::vector_size(16)]] = float;
using Doubles [[gnu::vector_size(16)]] = double;
using Integers [[gnu::vector_size(16)]] = int;

// Through the vector form and the scalar form, which must agree.
template <class V, class T>
T evaluate(FusedStep step, T x) {
  const T from_vector = apply_step(step, x - V{}, V{})[1];
  const T from_scalar = apply_step(step, x, T{});
  EXPECT_TRUE(from_vector == from_scalar || (std::isnan(from_vector) && std::isnan(from_scalar)));
  return from_vector;
}

double evaluate(Dtype dtype, FusedStep step, double x) {
  return dtype == Dtype::f64 ? evaluate<Doubles>(step, x)
                             : evaluate<Floats>(step, static_cast<float>(x));
}

double pow_rms_error(FusedFunction function) {
  std::mt19937 random(5);
  std::uniform_real_distribution<float> unit;
  constexpr int kCount = 20000;
  double squares = 0;
  for (int i = 0; i < kCount; ++i) {
    const double base = 4 * (1 - unit(random));
    const double exponent = 1.5 * (1 - unit(random));
    squares +=
        std::pow(evaluate(Dtype::f32, {function, exponent}, base) - std::pow(base, exponent), 2);
  }
  return std::sqrt(squares / kCount);
}

TEST(EpilogueFunctions, PowMeetsItsRmsBounds) {
  EXPECT_LT(pow_rms_error(FusedFunction::pow_accurate), 1e-6);
  EXPECT_LT(pow_rms_error(FusedFunction::pow_fast), 1e-4);
}

TEST(EpilogueFunctions, EveryVariantKeepsToItsDeclaredTolerance) {
  const std::pair<const char*, std::map<std::string, std::string>> variants[] = {
      {"relu", {}},
      {"gelu", {}},
      {"relu3", {}},
      {"relu3", {{"relu3", "branch"}}},
      {"pow", {}},
      {"pow=0.001", {}},
      {"pow=3.7", {}},
      {"pow=16", {}},
      {"pow", {{"pow", "fast"}}},
      {"pow=16", {{"pow", "fast"}}},
      {"pow=1.1", {{"pow", "libm"}}}};
  std::mt19937 random(7);
  for (const auto& [epilogue, keys] : variants) {
    for (const Dtype dtype : {Dtype::f32, Dtype::f64}) {
      const Problem problem = with_epilogue(dtype, epilogue);
      const Fusion fusion({.keys = keys});
      const FusedStep step = fusion.steps(problem).steps[0];
      for (int i = 0; i < 4000; ++i) {
        const int scale = i % 2 == 0 ? i % 8 : 7 - i % 150;  // Down into the subnormals.
        const float x = std::ldexp(std::uniform_real_distribution(-1.0F, 1.0F)(random), scale);
        const long double exact = exact_function(problem.epilogue[0].kind, x, step.parameter);
        ASSERT_LE(std::abs(evaluate(dtype, step, x) - exact),
                  fusion.tolerance(problem) * std::max(1.0L, std::abs(exact)))
            << name_of(step.function) << ' ' << problem.name() << " at " << x;
      }
    }
  }
}

TEST(EpilogueFunctions, ZeroInfinityAndNanPassThrough) {
  using enum FusedFunction;
  for (const FusedFunction function :
       {relu, gelu, relu3_mask, relu3_branch, pow_accurate, pow_fast}) {
    for (const Dtype dtype : {Dtype::f32, Dtype::f64}) {
      EXPECT_EQ(evaluate(dtype, {function, 0.01}, 0), 0);
      EXPECT_EQ(evaluate(dtype, {function, 0.01}, INFINITY), INFINITY);
      EXPECT_TRUE(std::isnan(evaluate(dtype, {function, 0.01}, NAN)));
    }
  }
  EXPECT_EQ(evaluate(Dtype::f32, {pow_accurate, 16}, 1e30), INFINITY);
  EXPECT_EQ(evaluate(Dtype::f32, {pow_accurate, 16}, 1e-30), 0);
  EXPECT_FLOAT_EQ(evaluate(Dtype::f32, {pow_accurate, 1}, 3e38), 3e38);
}

TEST(EpilogueFunctions, RequantizeRoundsToEvenAndSaturates) {
  const std::pair<int, int> cases[] = {{1, 0},
                                       {3, 2},
                                       {5, 2},
                                       {-3, -2},
                                       {255, 127},
                                       {-257, -128},
                                       {2147483647, 127},
                                       {-2147483647, -128}};
  for (const auto& [sum, result] : cases) {
    EXPECT_EQ(evaluate<Integers>({FusedFunction::requantize, 0.5}, sum), result);
  }
}

TEST(Fusion, NamesTheChoicesForAMistypedKey) {
  EXPECT_THAT(
      [] {
        Fusion({.keys = {{"pow", "quick"}}});
      },
      testing::ThrowsMessage<Error>(HasSubstr("accurate, fast, libm")));
}

}  // namespace
}  // namespace kb
