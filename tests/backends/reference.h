#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "backends/backend.h"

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

// An operand, whose padding is NaN or -1.
class TestMatrices {
 public:
  explicit TestMatrices(const View& view) : view_(view), memory_(view.bytes()) {
    std::memset(data(), view.format.type >= Dtype::f8e4m3fnuz ? 0x80 : 0xff, view.bytes());
  }
  void* data() const { return memory_.data(); }
  std::string bytes() const { return {memory_.data<char>(), size_t(view_.bytes())}; }

  void for_each(const auto& visit) const {
    for (int64_t matrix = 0; matrix < view_.matrices; ++matrix) {
      for (int64_t i = 0; i < view_.rows; ++i) {
        for (int64_t j = 0; j < view_.columns; ++j) visit(view_.index(matrix, i, j));
      }
    }
  }

  // Floats from -1 to 1, integers from -limit up to limit, which for u8 wraps around.
  void randomise(std::mt19937& random, int limit = 128) const {
    for_each([&](int64_t index) {
      const double value = std::uniform_real_distribution(-1.0, 1.0)(random);
      view_.format.encode(is_integer(view_.format.type) ? std::floor(value * limit) : value, data(),
                          index);
    });
  }

  double at(int64_t matrix, int64_t row, int64_t column) const {
    return view_.format.decode(data(), view_.index(matrix, row, column));
  }

 private:
  View view_;
  Buffer memory_;
};

// Twice, with other values, so that weights which are not packed anew show.
inline testing::AssertionResult computes(Gemm& gemm, const Problem& p) {
  std::mt19937 random(p.m * 31 + p.n);
  const TestMatrices a(p.a_view()), b(p.b_view()), bias({p.accumulator(), 1, p.n});
  const Dtype result = p.result();
  const double bound = is_integer(result)     ? 0
                       : result == Dtype::f32 ? 3e-5
                       : result == Dtype::f64 ? 1e-12
                                              : std::exp2(-facts_of(result).layout.fraction_bits);
  for (int round = 0; round < 2; ++round) {
    const TestMatrices c(p.c_view()), before(p.c_view());
    a.randomise(random);
    b.randomise(random, gemm.facts.narrow_b ? 64 : 128);
    bias.randomise(random, 20000);
    if (p.beta != 0) c.randomise(random);
    std::memcpy(before.data(), c.data(), p.c_view().bytes());
    const Operands operands = {a.data(), b.data(), c.data(), bias.data()};
    if (p.has_constant_weights()) gemm.load_weights({&operands, 1});
    gemm.load({&operands, 1});
    gemm.run(p.beta == 0 ? 2 : 1);
    gemm.fetch();

    const auto failure = [&] {
      return testing::AssertionFailure()
             << p.name() << " to " << name_of(result) << " by " << gemm.facts.kernel << ": ";
    };
    for (int64_t index = 0; index < p.batch * p.m * p.n; ++index) {
      const int64_t item = index / (p.m * p.n), i = index / p.n % p.m, j = index % p.n;
      int64_t group = 0;
      for (int64_t end = 0; !p.groups.empty() && (end += p.groups[group]) <= i;) ++group;
      long double x = 0;
      for (int64_t l = 0; l < p.k; ++l) x += 1.0L * a.at(item, i, l) * b.at(item + group, l, j);
      x = p.alpha * x + (p.beta != 0 ? p.beta * before.at(item, i, j) : 0);
      for (const EpilogueStep& step : p.epilogue) {
        x = exact_function(step.kind, x, p.parameter_of(step), bias.at(0, 0, j));
      }
      if (is_integer(result)) x = p.c.format.nearest(x);
      if (!(std::abs(c.at(item, i, j) - x) <= bound * std::max(1.0L, std::abs(x)))) {
        return failure() << "element " << index << " is " << c.at(item, i, j) << ", not "
                         << static_cast<double>(x);
      }
    }
    c.for_each([&](int64_t index) {
      p.c.format.encode(0, c.data(), index);
      p.c.format.encode(0, before.data(), index);
    });
    if (c.bytes() != before.bytes()) return failure() << "the padding of C was written";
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

// Each feature alone, and then all that go together, on each of awkward_problems().
inline std::vector<Problem> problems_with_features(Dtype dtype) {
  const std::function<void(Problem&)> features[] = {
      [](Problem& p) { p.a.padding = 3, p.b.padding = 1, p.c.padding = 2; },
      [](Problem& p) { p.alpha = -3, p.beta = 2; },
      [](Problem& p) { p.input(p.weights_in).constant = true; },
      [](Problem& p) {
        if (p.batch > 1) p.input(p.batch == 3 ? Input::b : Input::a).broadcast = true;
        if (p.batch == 1 && p.m > 1 && p.weights_in == Input::b) {
          p.groups = {1, 0, p.m - 3, 1, 1, 0};
        }
      }};
  std::vector<Problem> problems;
  for (const Problem& plain : awkward_problems(dtype)) {
    for (const Input weights : {Input::b, Input::a}) {
      Problem all = plain;
      all.weights_in = weights;
      for (const Problem start = all; const auto& add : features) {
        Problem one = start;
        add(one);
        add(all);
        if (one != start && (weights == Input::b || one.a.constant)) problems.push_back(one);
      }
      problems.push_back(all);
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
