#include "check/reference.h"

#include <numeric>

namespace kb {
namespace {

// Products of anything narrower than f64 are exact in a double; f64 needs a wider `Accumulator`.
template <class Accumulator>
void add_products(const double* x, const double* y, int64_t count, long double& total,
                  double& total_magnitude) {
  constexpr int kLanes =
      std::is_same_v<Accumulator, double> ? 8 : 2;  // Independent accumulators, in registers.
  Accumulator accumulators[kLanes] = {};
  double magnitudes[kLanes] = {};
  for (int64_t k = 0; k < count; k += kLanes) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; ++lane) {
      accumulators[lane] += static_cast<Accumulator>(x[k + lane]) * y[k + lane];
      magnitudes[lane] += std::abs(x[k + lane] * y[k + lane]);
    }
  }
  total += std::accumulate(accumulators, accumulators + kLanes, Accumulator{0});
  total_magnitude += std::accumulate(magnitudes, magnitudes + kLanes, 0.0);
}

}  // namespace

Reference::Reference(const Problem& problem, const GemmFacts& facts, const Factor& a,
                     const Factor& b, std::vector<double> bias, std::vector<double> c)
    : problem_(problem),
      facts_(facts),
      a_{a.opposite_of_zero(), std::vector<double>(a.random_lines())},
      b_{b.opposite_of_zero(), std::vector<double>(b.random_lines())},
      products_(a.random_lines() * b.random_lines()),
      magnitudes_(products_.size()),
      bias_(std::move(bias)),
      c_(std::move(c)) {
  multiply(a, b);
  after_one_call_.reserve(a.kinds() * b.kinds());
  for (int64_t row = 0; row < a.kinds(); ++row) {
    for (int64_t column = 0; column < b.kinds(); ++column) {
      after_one_call_.push_back(expected_result(problem, facts, terms(row, column)));
    }
  }
}

void Reference::multiply(const Factor& a, const Factor& b) {
  constexpr int64_t kBlock = 512;
  const int64_t columns = b.random_lines();
  const auto add =
      problem_.dtype() == Dtype::f64 ? add_products<long double> : add_products<double>;
  std::vector<double> x(kBlock);
  std::vector<double> y(columns * kBlock);
  for (int64_t first = 0; first < problem_.k; first += kBlock) {
    const int64_t count = std::min(kBlock, problem_.k - first);
    const auto decode = [&](const Factor& factor, int64_t line, double* values) {
      factor.decode(line, first, count, values);
      std::fill(values + count, values + kBlock, 0.0);  // add_products reads whole lanes.
      return std::reduce(values, values + count);
    };
    for (int64_t j = 0; j < columns; ++j) b_.totals[j] += decode(b, j, &y[j * kBlock]);
    for (int64_t i = 0; i < a.random_lines(); ++i) {
      a_.totals[i] += decode(a, i, x.data());
      for (int64_t j = 0; j < columns; ++j) {
        add(x.data(), &y[j * kBlock], count, products_[i * columns + j],
            magnitudes_[i * columns + j]);
      }
    }
  }
}

Terms Reference::terms(int64_t row_kind, int64_t column_kind) const {
  const int64_t i = row_kind / 2;
  const int64_t j = column_kind / 2;
  const int64_t pair = i * std::ssize(b_.totals) + j;
  // A line is offset + sign x, where x is the random one.
  const double sign_a = row_kind % 2 == 0 ? 1 : -1;
  const double sign_b = column_kind % 2 == 0 ? 1 : -1;
  const double offset_a = row_kind % 2 == 0 ? 0 : a_.opposite_of_zero;
  const double offset_b = column_kind % 2 == 0 ? 0 : b_.opposite_of_zero;
  const double product = sign_a * sign_b * static_cast<double>(products_[pair]) +
                         offset_a * sign_b * b_.totals[j] + offset_b * sign_a * a_.totals[i] +
                         offset_a * offset_b * static_cast<double>(problem_.k);
  return {product, magnitudes_[pair], bias_[j], c_.empty() ? 0 : c_[pair]};
}

Expected Reference::expected(int64_t row_kind, int64_t column_kind, int64_t calls) const {
  if (calls == 1) return after_one_call_[row_kind * column_kinds() + column_kind];
  return expected_result(problem_, facts_, terms(row_kind, column_kind), calls);
}

const std::vector<Expected>& Reference::table(int64_t calls, int64_t most_steps) const {
  if (calls == 1) return after_one_call_;
  const int64_t size = std::ssize(after_one_call_);
  // Odd, so that it meets both signs.
  const int64_t stride = size * calls / most_steps | 1;
  if (later_.calls == calls && later_.stride <= stride) return later_.table;
  later_ = {calls, stride, std::vector(size, any_finite(problem_.c.format))};
  for (int64_t i = 0; i < size; i += stride) {
    later_.table[i] = expected(i / column_kinds(), i % column_kinds(), calls);
  }
  return later_.table;
}

}  // namespace kb
