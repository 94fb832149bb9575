#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "formats/dtype.h"

// The checker's own reading of each dtype, kept apart from the kernels' so that a fault in one
// cannot vouch for the other.
namespace kb {

struct Half {
  uint16_t bits;
};
struct BrainFloat {
  uint16_t bits;
};

template <class Scalar>
double value_of(Scalar x) {
  return x;
}
inline double value_of(BrainFloat x) { return std::bit_cast<float>(uint32_t{x.bits} << 16); }
inline double value_of(Half x) {
  const uint32_t magnitude = x.bits & 0x7FFFU;
  const uint32_t not_finite = magnitude >= 0x7C00U ? 0x7F800000U : 0;
  return std::bit_cast<float>((x.bits & 0x8000U) << 16 | magnitude << 13 | not_finite) * 0x1p112F;
}

// Rounds toward zero. `value` must be in the type's normal range.
template <class Scalar>
Scalar scalar_from(double value) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  if constexpr (std::is_same_v<Scalar, Half>) {
    return {static_cast<uint16_t>((bits >> 16 & 0x8000U) |
                                  (((bits & 0x7FFFFFFFU) >> 13) - (112 << 10)))};
  } else if constexpr (std::is_same_v<Scalar, BrainFloat>) {
    return {static_cast<uint16_t>(bits >> 16)};
  } else {
    return static_cast<Scalar>(value);
  }
}

// Calls `visit` with a value of the C++ type that holds `dtype`.
template <class Visit>
auto with_scalar(Dtype dtype, Visit visit) {
  if (dtype == Dtype::f16) return visit(Half{});
  if (dtype == Dtype::bf16) return visit(BrainFloat{});
  if (dtype == Dtype::i8) return visit(int8_t{});
  if (dtype == Dtype::i32) return visit(int32_t{});
  if (dtype == Dtype::f32) return visit(float{});
  return visit(double{});
}

// The value that stands for infinity in comparisons: the next after the type's largest, where a
// double has one.
constexpr double overflow_of(Dtype dtype) {
  if (dtype == Dtype::f16) return 0x1p16;
  return dtype == Dtype::f64 ? std::numeric_limits<double>::max() : 0x1p128;
}

// The spacing of a floating-point type's values around `magnitude`.
inline double ulp(Dtype dtype, double magnitude) {
  const int fraction_bits = dtype == Dtype::f16    ? 10
                            : dtype == Dtype::bf16 ? 7
                            : dtype == Dtype::f32  ? 23
                                                   : 52;
  const int least_exponent = dtype == Dtype::f16 ? -14 : -126;
  return std::ldexp(1.0, std::max(std::ilogb(magnitude), least_exponent) - fraction_bits);
}

}  // namespace kb
