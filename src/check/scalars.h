#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "formats/format.h"

// The checker's own reading of each dtype, at vector speed. It is kept apart from the kernels' so
// that a fault in one cannot vouch for the other, and is tested against Format.
namespace kb {

// A floating-point type of one or two bytes.
template <Dtype kType>
struct Narrow {
  using Bits = std::conditional_t<size_of(kType) == 1, uint8_t, uint16_t>;
  static constexpr FloatLayout kLayout = facts_of(kType).layout;
  static constexpr int kSignShift = 32 - 8 * sizeof(Bits);
  static constexpr uint32_t kSign = 0x80000000U >> kSignShift;
  static constexpr int kShift = 23 - kLayout.fraction_bits;
  // From its exponent bias to a float's.
  static constexpr float kScale = std::bit_cast<float>((254 - kLayout.exponent_bias) << 23);

  // Rounds toward zero. `value` must be in range, and must not round to zero.
  static Narrow from(double value) {
    const auto wide = std::bit_cast<uint32_t>(static_cast<float>(value) / kScale);
    return {static_cast<Bits>((wide >> kSignShift & kSign) | (wide & 0x7FFFFFFFU) >> kShift)};
  }

  float value() const {
    using enum FloatLayout::Specials;
    if constexpr (kType == Dtype::bf16) return std::bit_cast<float>(uint32_t{bits} << 16);
    const uint32_t magnitude = bits & (kSign - 1);
    uint32_t wide = (bits & kSign) << kSignShift | magnitude << kShift;
    if constexpr (kLayout.specials == one_nan) {
      wide |= magnitude == kSign - 1 ? 0x7FC00000U : 0;
    } else if constexpr (kLayout.specials == no_minus_zero) {
      wide |= bits == kSign ? 0x7FC00000U : 0;
    } else {
      wide |= magnitude >= kSign - (1U << kLayout.fraction_bits) ? 0x7F800000U : 0;
    }
    return std::bit_cast<float>(wide) * kScale;
  }

  Bits bits;
};

template <class Scalar>
double value_of(Scalar x) {
  if constexpr (std::is_arithmetic_v<Scalar>) {
    return x;
  } else {
    return x.value();
  }
}

template <class Scalar>
Scalar scalar_from(double value) {
  if constexpr (std::is_arithmetic_v<Scalar>) {
    return static_cast<Scalar>(value);
  } else {
    return Scalar::from(value);
  }
}

// Calls `visit` with a value of the C++ type that holds `dtype`.
template <class Visit>
auto with_scalar(Dtype dtype, Visit visit) {
  using enum Dtype;
  if (dtype == f16) return visit(Narrow<f16>{});
  if (dtype == bf16) return visit(Narrow<bf16>{});
  if (dtype == f8e4m3) return visit(Narrow<f8e4m3>{});
  if (dtype == f8e5m2) return visit(Narrow<f8e5m2>{});
  if (dtype == f8e4m3fnuz) return visit(Narrow<f8e4m3fnuz>{});
  if (dtype == f8e5m2fnuz) return visit(Narrow<f8e5m2fnuz>{});
  if (dtype == i8) return visit(int8_t{});
  if (dtype == u8) return visit(uint8_t{});
  if (dtype == i32) return visit(int32_t{});
  if (dtype == f32) return visit(float{});
  return visit(double{});
}

// Calls `visit` with an unsigned integer as wide as `dtype`.
template <class Visit>
void with_bits(Dtype dtype, Visit visit) {
  if (size_of(dtype) == 1) return visit(uint8_t{});
  if (size_of(dtype) == 2) return visit(uint16_t{});
  if (size_of(dtype) == 4) return visit(uint32_t{});
  visit(uint64_t{});
}

// What fills memory that must not reach C: NaN, or all ones for integers.
inline std::byte filler_of(Format format) {
  const bool is_fnuz =
      facts_of(format.type).layout.specials == FloatLayout::Specials::no_minus_zero;
  return is_fnuz ? std::byte{0x80} : std::byte{0xFF};
}

// A NaN that is signalling, if the type has such. Arithmetic changes that, so an element that was
// added to does not look unwritten.
inline uint64_t signalling_nan(Dtype dtype) {
  const FloatLayout layout = facts_of(dtype).layout;
  if (layout.specials != FloatLayout::Specials::ieee) return static_cast<uint8_t>(filler_of(dtype));
  const uint64_t unit = uint64_t{1} << layout.fraction_bits;
  return (uint64_t{1} << (8 * size_of(dtype) - 1)) - unit + unit / 4;
}

inline double least_normal(Dtype dtype) {
  return std::ldexp(1.0, 1 - facts_of(dtype).layout.exponent_bias);
}

// The spacing of a floating-point type's values around `magnitude`.
inline double ulp(Dtype dtype, double magnitude) {
  const FloatLayout layout = facts_of(dtype).layout;
  return std::ldexp(
      1.0, std::max(std::ilogb(magnitude), 1 - layout.exponent_bias) - layout.fraction_bits);
}

// The value that stands for infinity in comparisons: the next after the type's largest, where a
// double has one.
inline double overflow_of(Dtype dtype) {
  if (dtype == Dtype::f64) return std::numeric_limits<double>::max();
  if (is_fp8(dtype)) return Format(dtype).largest() + ulp(dtype, Format(dtype).largest());
  return dtype == Dtype::f16 ? 0x1p16 : 0x1p128;
}

}  // namespace kb
