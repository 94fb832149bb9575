#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "backends/backend.h"
#include "gemm/epilogue/half.h"

// A plain triple loop on unstructured data, apart from the product's own checker.
namespace kb {

inline long double exact_function(EpilogueStep::Kind kind, long double x, double parameter,
                                  double bias = 0) {
  switch (kind) {
    case EpilogueStep::Kind::bias:
      return x + bias;
    case EpilogueStep::Kind::relu:
      return std::max(x, 0.0L);
    case EpilogueStep::Kind::gelu:
      return x * std::erfc(-x / std::sqrt(2.0L)) / 2;
    case EpilogueStep::Kind::relu3:
      return x < 0 ? 0 : x < 1 ? x * x * x / 3 : x - 2.0L / 3;
    case EpilogueStep::Kind::pow:
      return std::pow(std::abs(x), static_cast<long double>(parameter));
    case EpilogueStep::Kind::requantize:
      break;
  }
  return std::clamp(std::nearbyint(static_cast<float>(x) * static_cast<float>(parameter)), -128.0F,
                    127.0F);
}

class TestArray {
 public:
  TestArray(Dtype dtype, int64_t count)
      : dtype_(dtype), count_(count), lines_(count * size_of(dtype) / 64 + 1) {
    std::memset(data(), 0xff, lines_.size() * 64);
  }
  void* data() { return lines_.data(); }

  // Floats from -1 to 1, integers from -limit up to limit.
  void randomise(std::mt19937& random, int limit = 128) {
    for (int64_t i = 0; i < count_; ++i) {
      const double value = std::uniform_real_distribution(-1.0, 1.0)(random);
      if (dtype_ == Dtype::f16) at<uint16_t>(i) = f16_from_f32(value);
      if (dtype_ == Dtype::bf16) at<uint16_t>(i) = bf16_from_f32(value);
      if (dtype_ == Dtype::i8) at<int8_t>(i) = std::floor(value * limit);
      if (dtype_ == Dtype::i32) at<int32_t>(i) = std::floor(value * limit);
      if (dtype_ == Dtype::f32) at<float>(i) = value;
      if (dtype_ == Dtype::f64) at<double>(i) = value;
    }
  }

  double operator[](int64_t i) {
    if (dtype_ == Dtype::f16) return f32_from_f16(at<uint16_t>(i));
    if (dtype_ == Dtype::bf16) return f32_from_bf16(at<uint16_t>(i));
    if (dtype_ == Dtype::i8) return at<int8_t>(i);
    if (dtype_ == Dtype::i32) return at<int32_t>(i);
    return dtype_ == Dtype::f32 ? at<float>(i) : at<double>(i);
  }

 private:
  struct alignas(64) Line {
    char bytes[64];
  };
  template <class T>
  T& at(int64_t i) {
    return static_cast<T*>(data())[i];
  }

  Dtype dtype_;
  int64_t count_;
  std::vector<Line> lines_;
};

inline testing::AssertionResult computes(Gemm& gemm, const Problem& p) {
  std::mt19937 random(p.m * 31 + p.n);
  TestArray a(p.dtype(), p.batch * p.m * p.k), b(p.dtype(), p.batch * p.k * p.n);
  TestArray c(p.result(), p.batch * p.m * p.n), bias(p.accumulator(), p.n);
  a.randomise(random);
  b.randomise(random, gemm.facts.narrow_b ? 64 : 128);
  bias.randomise(random, 20000);
  const Operands operands = {a.data(), b.data(), c.data(), bias.data()};
  gemm.load({&operands, 1});
  gemm.run(2);
  gemm.fetch();

  const double bound = p.result() == Dtype::bf16  ? 0x1p-7
                       : p.result() == Dtype::f16 ? 0x1p-10
                       : p.result() == Dtype::f32 ? 3e-5
                       : p.result() == Dtype::f64 ? 1e-12
                                                  : 0;
  for (int64_t index = 0; index < p.batch * p.m * p.n; ++index) {
    const int64_t item = index / (p.m * p.n), i = index / p.n % p.m, j = index % p.n;
    long double x = 0;
    for (int64_t l = 0; l < p.k; ++l) {
      x += static_cast<long double>(
               a[item * p.m * p.k + (p.a.transposed ? l * p.m + i : i * p.k + l)]) *
           b[item * p.k * p.n + (p.b.transposed ? j * p.k + l : l * p.n + j)];
    }
    for (const EpilogueStep& step : p.epilogue) {
      x = exact_function(step.kind, x, p.parameter_of(step), bias[j]);
    }
    if (p.result() == Dtype::i8) x = static_cast<int8_t>(static_cast<int32_t>(x));
    if (!(std::abs(c[index] - x) <= bound * std::max(1.0L, std::abs(x)))) {
      return testing::AssertionFailure()
             << p.name() << " to " << name_of(p.result()) << " by " << gemm.facts.kernel
             << ": element " << index << " is " << c[index] << ", not " << static_cast<double>(x);
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult computes(Backend& backend, const Problem& problem) {
  return computes(*backend.prepare(problem), problem);
}

// Odd sizes, both matrix-vector shapes and batches, in every layout and result mode.
inline std::vector<Problem> awkward_problems(Dtype dtype) {
  const int64_t shapes[][4] = {{19, 35, 23, 1}, {1, 33, 17, 1}, {33, 1, 17, 1}, {1, 1, 5, 1},
                               {5, 7, 1, 1},    {6, 9, 13, 3},  {6, 9, 13, 4},  {7, 1, 9, 2}};
  std::vector<Problem> problems;
  for (const auto& [m, n, k, batch] : shapes) {
    for (int layout = 0; layout < 4; ++layout) {
      Problem problem = {.m = m,
                         .n = n,
                         .k = k,
                         .batch = batch,
                         .a = {.transposed = layout >= 2},
                         .b = {.transposed = layout % 2 == 1}};
      problem.set_dtype(dtype);
      problems.push_back(problem);
      problem.c.format = accumulator_of(dtype);
      if (problem.result() != dtype) problems.push_back(problem);
    }
  }
  return problems;
}

inline Problem with_epilogue(Dtype dtype, const char* epilogue, int64_t batch = 1) {
  return Problem{.m = 13,
                 .n = 37,
                 .k = 11,
                 .batch = batch,
                 .b = {.transposed = true},
                 .epilogue = parse_epilogue(epilogue)}
      .in_dtype(dtype);
}

}  // namespace kb
