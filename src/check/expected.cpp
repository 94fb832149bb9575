#include "check/expected.h"

#include <numbers>

#include "check/scalars.h"

namespace kb {
namespace {

Expected expect_integer(const Problem& problem, const GemmFacts& facts, const Terms& terms,
                        Expected c) {
  const auto wrap = [](double x) { return static_cast<int32_t>(static_cast<int64_t>(x)); };
  const double product = problem.alpha * wrap(terms.product);
  const double added = problem.beta * c.value;
  const bool is_scaled = problem.alpha != 1 || problem.beta != 0;
  const bool is_rounded = facts.accumulates_through_f32 && is_scaled &&
                          std::abs(product) + std::abs(added) + std::abs(terms.bias) > 0x1p24;
  if (c.tolerance > 0 || is_rounded) return any_finite(problem.c.format);
  double x = wrap(product + added);
  for (const EpilogueStep& step : problem.epilogue) {
    const bool is_bias = step.kind == EpilogueStep::Kind::bias;
    x = exact_function(step.kind, is_bias ? terms.bias : problem.parameter_of(step), x);
    if (step.kind == EpilogueStep::Kind::requantize) {
      // The product is formed in f32, so near a tie either neighbour is right.
      const double tie = std::floor(x) + 0.5;
      return std::abs(x - tie) < 0x1p-14 ? Expected{tie, 0.5} : Expected{std::round(x), 0};
    }
    x = wrap(x);
  }
  return {problem.result() == Dtype::i8 ? static_cast<int8_t>(wrap(x)) : x, 0};
}

Expected expect_real(const Problem& problem, const GemmFacts& facts, const Terms& terms,
                     Expected c) {
  const Dtype accumulator = problem.accumulator();
  const double roundoff = accumulator == Dtype::f64 ? 0x1p-53 : 0x1p-24;
  bool may_be_infinite = false;  // Then `x` follows the least value that is right.
  double x = problem.alpha * terms.product;
  double error = 16 * roundoff * std::abs(problem.alpha) * terms.magnitude * facts.error_scale;
  if (problem.beta != 0) {
    // An accumulator that starts from beta C is rounded at that size in each of K steps. These are
    // seven deviations of the error.
    const double roundings = 4 + 4 * std::sqrt(static_cast<double>(problem.k));
    const double most = std::abs(c.value) + c.tolerance;
    x += problem.beta * c.value;
    error +=
        std::abs(problem.beta) * (c.tolerance + roundings * roundoff * most * facts.error_scale);
  }
  for (const EpilogueStep& step : problem.epilogue) {
    const double parameter =
        step.kind == EpilogueStep::Kind::bias ? terms.bias : problem.parameter_of(step);
    const double y = exact_function(step.kind, parameter, x);
    // The function's extremes over the interval lie at its ends or at its minimum.
    const double extreme = step.kind == EpilogueStep::Kind::gelu ? -0.7517915246935645 : 0.0;
    double spread = 0;
    for (const double at : {x - error, x + error, std::clamp(extreme, x - error, x + error)}) {
      spread = std::max(spread, std::abs(exact_function(step.kind, parameter, at) - y));
    }
    error = spread;
    if (step.kind != EpilogueStep::Kind::relu) {
      error += 4 * roundoff * std::max(std::abs(x), std::abs(y));
    }
    if (step.kind != EpilogueStep::Kind::relu && step.kind != EpilogueStep::Kind::bias) {
      error += facts.epilogue_tolerance * std::max(1.0, std::abs(y));
    }
    x = y;
    if (step.kind != EpilogueStep::Kind::pow) continue;
    // A power can leave the accumulator's range, and a later root would not bring it back.
    error += std::numeric_limits<float>::min();
    if (x + error >= overflow_of(accumulator)) {
      may_be_infinite = true;
      x = std::clamp(x - error, 0.0, overflow_of(accumulator));
      error = 0;
    }
  }
  const double overflow = overflow_of(problem.result());
  error += ulp(problem.result(), std::min(std::abs(x) + error, overflow));
  if (!may_be_infinite && std::abs(x) + error < overflow) return {x, error};
  const double least = std::clamp(std::abs(x) - error, -overflow, overflow);
  const double middle = least / 2 + overflow / 2;
  return {std::copysign(middle, x), std::max(middle - least, overflow - middle)};
}

}  // namespace

double exact_function(EpilogueStep::Kind kind, double parameter, double x) {
  switch (kind) {
    case EpilogueStep::Kind::bias:
      return x + parameter;
    case EpilogueStep::Kind::relu:
      return std::max(x, 0.0);
    case EpilogueStep::Kind::gelu:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case EpilogueStep::Kind::relu3:
      return x < 0 ? 0 : x < 1 ? x * x * x / 3 : x - 2.0 / 3;
    case EpilogueStep::Kind::pow:
      return std::min(std::pow(std::abs(x), parameter), overflow_of(Dtype::f64));
    case EpilogueStep::Kind::requantize:
      return std::clamp(x * static_cast<float>(parameter), -128.0, 127.0);
  }
  return x;
}

Expected expected_result(const Problem& problem, const GemmFacts& facts, const Terms& terms,
                         int64_t calls) {
  const auto expect = is_integer(problem.dtype()) ? expect_integer : expect_real;
  Expected c = expect(problem, facts, terms, {terms.c, 0});
  if (calls == 1) return c;
  const Expected any = any_finite(problem.c.format);
  for (int64_t call = 1; call < calls; ++call) {
    c = expect(problem, facts, terms, c);
    // C is reset before it can overflow, so only the bound on its error can get this far.
    if (std::abs(c.value) + c.tolerance >= any.tolerance) return any;
  }
  return c;
}

Expected any_finite(Format result) {
  return {0, is_integer(result.type) ? HUGE_VAL : result.largest()};
}

}  // namespace kb
