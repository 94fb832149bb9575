#pragma once

#include "half.h"

// Conversions between f32 and the bits of the fp8 types, rounding to nearest even. They have no
// branches, so that compilers vectorise loops over them.
namespace kb {
namespace {

// `kLargest` holds the bits of the largest finite value. What overflows becomes NaN.
template <int kFractionBits, int kBias, int kLargest, bool kHasMinusZero>
struct Fp8 {
  [[gnu::always_inline]] static float widen(unsigned char bits) {
    const int magnitude = bits & 0x7f;
    const unsigned normal = (magnitude << kDropped) + kRebias;
    const unsigned subnormal = bits_of_f32(static_cast<float>(magnitude) * kLeast);
    const unsigned finite = choose_bits(magnitude < 1 << kFractionBits, subnormal, normal);
    const unsigned beyond = choose_bits(magnitude == 0x7c, 0x7f800000, 0x7fc00000);
    const bool is_finite = kHasMinusZero ? magnitude <= kLargest : bits != 0x80;
    return f32_with_bits(choose_bits(is_finite, finite, beyond) | (bits & 0x80U) << 24);
  }

  [[gnu::always_inline]] static unsigned char narrow(float value) {
    const unsigned bits = bits_of_f32(value);
    const int magnitude = static_cast<int>(bits & 0x7fffffff);
    const unsigned below_half = (1U << (kDropped - 1)) - 1;
    const unsigned normal =
        (magnitude - kRebias + below_half + (magnitude >> kDropped & 1)) >> kDropped;
    // Beside this number, an f32's last bit is worth the least subnormal.
    constexpr float kAnchor = kLeast * 0x1p23F;
    const unsigned subnormal =
        bits_of_f32(f32_with_bits(magnitude) + kAnchor) - bits_of_f32(kAnchor);
    const unsigned rounded = choose_bits(magnitude < kRebias + (1 << 23), subnormal, normal);
    const unsigned sign = choose_bits(kHasMinusZero || rounded != 0, bits >> 24 & 0x80, 0);
    return choose_bits(rounded <= kLargest, rounded | sign, kHasMinusZero ? 0x7f : 0x80);
  }

 private:
  static constexpr int kDropped = 23 - kFractionBits;
  static constexpr int kRebias = (127 - kBias) << 23;
  static constexpr float kLeast = 1.0F / (1 << (kBias + kFractionBits - 1));
};

using F8e4m3 = Fp8<3, 7, 0x7e, true>;
using F8e5m2 = Fp8<2, 15, 0x7b, true>;
using F8e4m3fnuz = Fp8<3, 8, 0x7f, false>;
using F8e5m2fnuz = Fp8<2, 16, 0x7f, false>;

}  // namespace
}  // namespace kb
