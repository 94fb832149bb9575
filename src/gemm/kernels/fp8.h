#pragma once

#include "gemm/kernels/vectors.h"

namespace kb::gemm {
namespace {

// Conversions between f32 and any 8-bit float, whose bits are the low byte of each lane. The type
// is chosen at run time, so that one set of kernels serves all four.
template <int Bytes>
class Fp8 {
 public:
  using F32 = Vector<float, Bytes>;
  using I32 = Vector<int32_t, Bytes>;

  KB_INLINE explicit Fp8(Dtype type) {
    using Specials = FloatLayout::Specials;
    const FloatLayout layout = facts_of(type).layout;
    shift_ = 23 - layout.fraction_bits;
    least_normal_ = 1 << layout.fraction_bits;
    rebias_ = (127 - layout.exponent_bias) << 23;
    lone_nan_ = layout.specials == Specials::no_minus_zero ? kSign : -1;
    largest_ = layout.specials == Specials::ieee      ? kSign - least_normal_ - 1
               : layout.specials == Specials::one_nan ? kSign - 2
                                                      : kSign - 1;
  }

  // A normal magnitude, shifted left by this, is its f32 but for the exponent's bias.
  KB_INLINE int shift() const { return shift_; }
  KB_INLINE bool has_lone_nan() const { return lone_nan_ == kSign; }

  KB_INLINE F32 widen(I32 bits) const {
    const I32 magnitude = bits & (kSign - 1);
    const I32 subnormal = (I32)(__builtin_convertvector(magnitude, F32) * least_value());
    I32 value = magnitude < least_normal_ ? subnormal : (magnitude << shift_) + rebias_;
    value = magnitude > largest_ ? value | kInfinity : value;
    return (F32)(bits == lone_nan_ ? I32{} - 1 : value | (bits & kSign) << 24);
  }

  // To nearest even. What is too large becomes infinity, or NaN in a type without one.
  KB_INLINE I32 narrow(F32 floats) const {
    using U32 = Vector<uint32_t, Bytes>;
    const I32 magnitude = (I32)floats & INT32_MAX;
    // Beside this, an f32's last place is that of a subnormal, so the addition rounds.
    const F32 shifter = F32{} + least_value() * 0x1p23F;
    const I32 subnormal = (I32)((F32)magnitude + shifter) - (I32)shifter;
    const int below_half = (1 << (shift_ - 1)) - 1;
    const I32 normal = (magnitude + (below_half - rebias_) + (magnitude >> shift_ & 1)) >> shift_;
    I32 bits = magnitude < rebias_ + (1 << 23) ? subnormal : normal;
    bits = bits > largest_ ? I32{} + (largest_ + 1) : bits;
    const I32 with_sign = bits | (I32)((U32)floats >> 24 & kSign);
    if (has_lone_nan()) return bits == 0 ? bits : with_sign;
    return magnitude > kInfinity ? I32{} + (kSign - 1) : with_sign;
  }

 private:
  static constexpr int kSign = 0x80;
  static constexpr int kInfinity = 0x7f800000;

  KB_INLINE float least_value() const {
    return __builtin_bit_cast(float, rebias_ + (shift_ - 22) * (1 << 23));
  }

  int shift_;
  int least_normal_;
  int rebias_;
  int lone_nan_;  // The pattern of -0 where that is the NaN; else no pattern.
  int largest_;
};

}  // namespace
}  // namespace kb::gemm
