#include "trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "gemm/engine/executor.h"

namespace kb::native {
namespace {

double draw(Element type, Data data, int64_t depth, std::mt19937_64& random) {
  const auto between = [&](int64_t low, int64_t high) {
    return static_cast<double>(low + static_cast<int64_t>(random() % (high - low + 1)));
  };
  if (type == Element::i8 || type == Element::i32) {
    return data == Data::extremes ? (random() % 4 == 0 ? 127 : -128) : between(-128, 127);
  }
  if (data == Data::ties || data == Data::subnormal) return between(-40, 40);
  constexpr double kSpecial[] = {INFINITY, -INFINITY, NAN};
  if (data == Data::extremes && random() % (4 * depth) == 0) return kSpecial[random() % 3];
  return std::ldexp(between(-(1LL << 52), 1LL << 52), -52);
}

}  // namespace

Trial::Trial(const Product& p, Data data, std::mt19937_64& random)
    : product_(p),
      data_(data),
      sum_type_(p.operand == Element::i8    ? Element::i32
                : p.operand == Element::f64 ? Element::f64
                                            : Element::f32),
      a_(p.batch * p.m * p.k * bytes_of(p.operand), random() % 4 != 0),
      b_(p.batch * p.n * p.k * bytes_of(p.operand), random() % 4 != 0),
      c_(p.batch * p.m * p.n * bytes_of(p.result), random() % 4 != 0),
      bias_(p.n * bytes_of(sum_type_), true) {
  const auto fill = [&](const GuardedBuffer& matrix, int64_t count, Element type, double scale) {
    for (int64_t i = 0; i < count; ++i) {
      write_element(matrix.data(), i, type, scale * draw(type, data, p.k, random));
    }
  };
  const bool tiny = data == Data::subnormal && p.operand != Element::i8;
  fill(a_, p.batch * p.m * p.k, p.operand, tiny ? 0x1p-24 : 1);
  fill(b_, p.batch * p.n * p.k, p.operand, tiny ? 0x1p-2 : 1);
  fill(bias_, p.n, sum_type_, tiny ? 0x1p-24 : 1);

  expected_ = reference_product(p, a_.data(), b_.data());
  nearest_.resize(expected_.size() * bytes_of(p.result));
  for (size_t i = 0; i < expected_.size(); ++i) {
    auto& [value, magnitude] = expected_[i];
    if (p.epilogue.count > 0) {  // always bias+relu
      const double bias = read_element(bias_.data(), i % p.n, sum_type_);
      value = value + bias < 0 ? 0 : value + bias;
      magnitude += std::fabs(bias);
    }
    write_element(nearest_.data(), i, p.result, value);
  }
}

bool Trial::accepts(const Expected& expected, double result) const {
  if (std::isnan(expected.value)) return std::isnan(result);
  const bool exact = sum_type_ == Element::i32 || data_ == Data::ties || data_ == Data::subnormal ||
                     !std::isfinite(expected.magnitude);
  const double unit = sum_type_ == Element::f64 ? 0x1p-53 : 0x1p-24;
  const double error = exact ? 0 : 16 * unit * expected.magnitude;
  return rounded_to(product_.result, expected.value - error) <= result &&
         result <= rounded_to(product_.result, expected.value + error);
}

std::string Trial::fault_of(const Plan& plan) const {
  const int64_t size = bytes_of(product_.result);
  Executor executor(plan);
  executor.run(a_.data(), b_.data(), c_.data(), bias_.data());
  std::ranges::transform(nearest_, c_.data(), [](char byte) { return ~byte; });
  executor.run(a_.data(), b_.data(), c_.data(), bias_.data());

  for (size_t i = 0; i < expected_.size(); ++i) {
    if (std::memcmp(c_.data() + i * size, &nearest_[i * size], size) == 0) continue;
    const double result = read_element(c_.data(), i, product_.result);
    if (!accepts(expected_[i], result)) {
      return "C[" + std::to_string(i / product_.n) + "," + std::to_string(i % product_.n) +
             "] is " + std::to_string(result) + ", not " + std::to_string(expected_[i].value);
    }
  }
  return "";
}

}  // namespace kb::native
