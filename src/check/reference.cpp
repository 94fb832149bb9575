#include "check/reference.h"

#include <numbers>
#include <numeric>

#include "check/scalars.h"

namespace kb {
namespace {

// Sums along K over the random lines of A and B.
struct LineSums {
  std::vector<long double> products;  // Of each line of A with each line of B.
  std::vector<double> magnitudes;     // The same, of absolute values.
  std::vector<double> of_a;
  std::vector<double> of_b;
};

// Products of anything narrower than f64 are exact in a double; f64 needs a wider `Sum`.
template <class Sum>
void add_products(const double* x, const double* y, int64_t count, long double& total,
                  double& total_magnitude) {
  constexpr int kLanes = std::is_same_v<Sum, double> ? 8 : 2;  // Independent sums, in registers.
  Sum sums[kLanes] = {};
  double magnitudes[kLanes] = {};
  for (int64_t k = 0; k < count; k += kLanes) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; ++lane) {
      sums[lane] += static_cast<Sum>(x[k + lane]) * y[k + lane];
      magnitudes[lane] += std::abs(x[k + lane] * y[k + lane]);
    }
  }
  total += std::accumulate(sums, sums + kLanes, Sum{0});
  total_magnitude += std::accumulate(magnitudes, magnitudes + kLanes, 0.0);
}

LineSums line_sums(const Factor& a, const Factor& b) {
  constexpr int64_t kBlock = 512;
  const int64_t rows = a.shape().period;
  const int64_t columns = b.shape().period;
  LineSums sums{std::vector<long double>(rows * columns), std::vector<double>(rows * columns),
                std::vector<double>(rows), std::vector<double>(columns)};
  const auto add = a.shape().dtype == Dtype::f64 ? add_products<long double> : add_products<double>;
  std::vector<double> x(kBlock);
  std::vector<double> y(columns * kBlock);
  for (int64_t first = 0; first < a.shape().depth; first += kBlock) {
    const int64_t count = std::min(kBlock, a.shape().depth - first);
    const auto decode = [&](const Factor& factor, int64_t line, double* values) {
      factor.decode(line, first, count, values);
      std::fill(values + count, values + kBlock, 0.0);  // add_products reads whole lanes.
      return std::reduce(values, values + count);
    };
    for (int64_t j = 0; j < columns; ++j) sums.of_b[j] += decode(b, j, &y[j * kBlock]);
    for (int64_t i = 0; i < rows; ++i) {
      sums.of_a[i] += decode(a, i, x.data());
      for (int64_t j = 0; j < columns; ++j) {
        add(x.data(), &y[j * kBlock], count, sums.products[i * columns + j],
            sums.magnitudes[i * columns + j]);
      }
    }
  }
  return sums;
}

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

Expected expect_integer(const Problem& problem, int64_t sum, double bias) {
  const auto wrap = [](double x) { return static_cast<int32_t>(static_cast<int64_t>(x)); };
  double x = wrap(static_cast<double>(sum));
  for (const EpilogueStep& step : problem.epilogue) {
    x = exact_function(
        step.kind, step.kind == EpilogueStep::Kind::bias ? bias : problem.parameter_of(step), x);
    if (step.kind == EpilogueStep::Kind::requantize) {
      // The product is formed in f32, so near a tie either neighbour is right.
      const double tie = std::floor(x) + 0.5;
      return std::abs(x - tie) < 0x1p-14 ? Expected{tie, 0.5} : Expected{std::round(x), 0};
    }
    x = wrap(x);
  }
  return {problem.result() == Dtype::i8 ? static_cast<int8_t>(wrap(x)) : x, 0};
}

Expected expect_real(const Problem& problem, const GemmFacts& facts, double sum, double magnitude,
                     double bias) {
  const Dtype accumulator = problem.accumulator();
  const double roundoff = ulp(accumulator, 1) / 2;
  bool may_be_infinite = false;  // Then `x` follows the least value that is right.
  double x = sum;
  double error = 16 * roundoff * magnitude * facts.error_scale;
  for (const EpilogueStep& step : problem.epilogue) {
    const double parameter =
        step.kind == EpilogueStep::Kind::bias ? bias : problem.parameter_of(step);
    const double y = exact_function(step.kind, parameter, x);
    // The function's extremes over the interval lie at its ends or at a turning point.
    const double turn = step.kind == EpilogueStep::Kind::gelu ? -0.7517915246935645 : 0.0;
    double spread = 0;
    for (const double at : {x - error, x + error, std::clamp(turn, x - error, x + error)}) {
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

std::vector<Expected> expected_results(const Problem& problem, const GemmFacts& facts,
                                       const Factor& a, const Factor& b,
                                       const std::vector<double>& bias) {
  const LineSums sums = line_sums(a, b);
  std::vector<Expected> expected;
  expected.reserve(a.kinds() * b.kinds());
  for (int64_t row = 0; row < a.kinds(); ++row) {
    for (int64_t column = 0; column < b.kinds(); ++column) {
      const int64_t pair = row / 2 * b.shape().period + column / 2;
      const int flip_a = static_cast<int>(row % 2);
      const int flip_b = static_cast<int>(column % 2);
      const int sign_a = 1 - 2 * flip_a;
      const int sign_b = 1 - 2 * flip_b;
      double sum = sign_a * sign_b * static_cast<double>(sums.products[pair]);
      if (is_integer(problem.dtype())) {
        // The complement of x is -x - 1.
        sum += static_cast<double>(flip_a * flip_b * problem.k) -
               flip_a * sign_b * sums.of_b[column / 2] - flip_b * sign_a * sums.of_a[row / 2];
        expected.push_back(expect_integer(problem, static_cast<int64_t>(sum), bias[column]));
      } else {
        expected.push_back(expect_real(problem, facts, sum, sums.magnitudes[pair], bias[column]));
      }
    }
  }
  return expected;
}

}  // namespace kb
