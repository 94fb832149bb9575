#include "trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "gemm/executor.h"

namespace kb::gemm {
namespace {

double draw(Dtype type, Data data, int64_t depth, std::mt19937_64& random) {
  const auto between = [&](int64_t low, int64_t high) {
    return static_cast<double>(low + static_cast<int64_t>(random() % (high - low + 1)));
  };
  if (is_integer(type)) {
    const double value =
        data == Data::extremes ? (random() % 4 == 0 ? 127 : -128) : between(-128, 127);
    return type == Dtype::u8 ? 127 - value : value;
  }
  if (data == Data::ties || data == Data::subnormal) {
    return is_fp8(type) ? between(-4, 4) : between(-40, 40);
  }
  if (data == Data::extremes && random() % (4 * depth) == 0) {
    const double special[] = {INFINITY, -INFINITY, NAN, is_fp8(type) ? Format(type).largest() : 0};
    return special[random() % std::size(special)];
  }
  return std::ldexp(between(-(1LL << 52), 1LL << 52), -52);
}

// The least subnormal of the narrow types.
double tiny_value(Dtype type) {
  const FloatLayout layout = facts_of(is_fp8(type) ? type : Dtype::f16).layout;
  return std::ldexp(1, 1 - layout.exponent_bias - layout.fraction_bits);
}

}  // namespace

Trial::Trial(const Product& p, Data data, std::mt19937_64& random)
    : product_(p),
      data_(data),
      accumulator_(accumulator_of(p.a.format.type)),
      a_(p.a.bytes(), random() % 4 != 0),
      b_(p.b.bytes(), random() % 4 != 0),
      c_(p.c.bytes(), random() % 4 != 0),
      bias_(accumulator_.bytes_of(p.c.columns), true),
      c_before_(p.c.bytes()) {
  const auto fill = [&](char* memory, const View& view, double scale) {
    for (int64_t i = 0; view.format.bytes_of(i) < view.bytes(); ++i) {
      const bool is_padding = i % view.leading_dimension() >= view.stored_columns();
      const double value = scale * draw(view.format.type, data, p.a.columns, random);
      view.format.encode(is_padding && !is_integer(view.format.type) ? NAN : value, memory, i);
    }
  };
  const bool is_tiny = data == Data::subnormal && !is_integer(accumulator_.type);
  const double tiny = is_tiny ? tiny_value(p.a.format.type) : 1;
  fill(a_.data(), p.a, tiny);
  fill(b_.data(), p.b, is_tiny ? 0x1p-2 : 1);
  fill(bias_.data(), {accumulator_, 1, p.c.columns}, tiny);
  fill(c_before_.data(), p.c, tiny);

  expected_ = reference_product(p, a_.data(), b_.data());
  c_after_ = c_before_;
  const auto [alpha, beta, epilogue] = p.update;
  for (auto& [index, column, value, magnitude] : expected_) {
    const double old = beta == 0 ? 0 : beta * p.c.format.decode(c_before_.data(), index);
    const double bias = epilogue.count == 0 ? 0 : accumulator_.decode(bias_.data(), column);
    value = alpha * value + old + bias;
    magnitude = std::fabs(alpha) * magnitude + std::fabs(old) + std::fabs(bias);
    if (epilogue.count > 0 && value < 0) value = 0;  // It is always bias+relu.
    p.c.format.encode(value, c_after_.data(), index);
    // What is not read must be overwritten.
    for (int64_t at = p.c.format.bytes_of(index); beta == 0 && at < p.c.format.bytes_of(index + 1);
         ++at) {
      c_before_[at] = static_cast<char>(~c_after_[at]);
    }
  }
}

bool Trial::accepts(const Expected& expected, double result) const {
  const bool exact = is_integer(accumulator_.type) || data_ == Data::ties ||
                     data_ == Data::subnormal || !std::isfinite(expected.magnitude);
  const double unit = accumulator_ == Dtype::f64 ? 0x1p-53 : 0x1p-24;
  const double error = exact ? 0 : 16 * unit * expected.magnitude;
  const double least = product_.c.format.nearest(expected.value - error);
  const double most = product_.c.format.nearest(expected.value + error);
  if (std::isnan(result)) return std::isnan(least) || std::isnan(most);
  return (least <= result && result <= most) || result == least || result == most;
}

std::string Trial::fault_of(const Plan& plan) const {
  Executor executor(plan);
  const GuardedMemory packed(executor.packed_bytes(), true);
  const char* a = a_.data();
  const char* b = b_.data();
  if (executor.packed_bytes() > 0) {
    const char*& constant = product_.a.constant ? a : b;
    std::memset(packed.data(), 0xff, executor.packed_bytes());
    executor.pack(constant, packed.data());
    constant = packed.data();
  }
  for (int call = 0; call < 2; ++call) {
    std::ranges::copy(c_before_, c_.data());
    executor.run(a, b, c_.data(), bias_.data());
  }

  const Format format = product_.c.format;
  const int64_t size = format.bytes_of(1);
  for (const Expected& expected : expected_) {
    const int64_t at = expected.index * size;
    if (std::memcmp(c_.data() + at, &c_after_[at], size) == 0) continue;
    const double result = format.decode(c_.data(), expected.index);
    if (!accepts(expected, result)) {
      return "C[" + std::to_string(expected.index / product_.c.leading_dimension()) + "," +
             std::to_string(expected.column) + "] is " + std::to_string(result) + ", not " +
             std::to_string(expected.value);
    }
    std::memcpy(c_.data() + at, &c_after_[at], size);
  }
  return std::equal(c_after_.begin(), c_after_.end(), c_.data()) ? ""
                                                                 : "the padding of C was written";
}

}  // namespace kb::gemm
