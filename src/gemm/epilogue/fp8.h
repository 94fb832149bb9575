#pragma once

#include "lanes.h"

// Conversions between f32 and the bits of the fp8 types. They have no branches on the values, so
// that compilers vectorise loops over them.
namespace kb {
namespace {

// For any of the types, which may be chosen at run time. F is float or a vector of floats, and the
// bits are the low byte of each of its lanes.
class Fp8Codec {
 public:
  // `largest` holds the bits of the largest finite value. Without -0, its bits are the only NaN.
  constexpr Fp8Codec(int fraction_bits, int bias, int largest, bool has_minus_zero)
      : shift_(23 - fraction_bits),
        least_normal_(1 << fraction_bits),
        rebias_((127 - bias) << 23),
        lone_nan_(has_minus_zero ? -1 : kSign),
        largest_(largest) {}

  // A normal magnitude, shifted left by this, is its f32 but for the exponent's bias.
  constexpr int shift() const { return shift_; }
  constexpr bool has_minus_zero() const { return lone_nan_ != kSign; }

  template <class F>
  KB_LANEWISE F widen(lanes::Bits<F> bits) const {
    using namespace lanes;
    const Bits<F> magnitude = bits & (kSign - 1);
    const Bits<F> subnormal = bits_of(convert<F>(magnitude) * least_value());
    Bits<F> value = select(magnitude < least_normal_, subnormal, (magnitude << shift_) + rebias_);
    value = select(magnitude > largest_, value | kInfinity, value);
    return from_bits<F>(select(bits == lone_nan_, Bits<F>{} - 1, value | (bits & kSign) << 24));
  }

  // To nearest even. What is too large becomes infinity, or NaN in a type without one.
  template <class F>
  KB_LANEWISE lanes::Bits<F> narrow(F floats) const {
    using namespace lanes;
    const Bits<F> magnitude = bits_of(floats) & 0x7fffffff;
    // Beside this, an f32's last place is that of a subnormal, so the addition rounds.
    const F shifter = F{} + least_value() * 0x1p23F;
    const Bits<F> subnormal = bits_of(from_bits<F>(magnitude) + shifter) - bits_of(shifter);
    const int below_half = (1 << (shift_ - 1)) - 1;
    const Bits<F> normal =
        (magnitude + (below_half - rebias_) + (magnitude >> shift_ & 1)) >> shift_;
    Bits<F> bits = select(magnitude < rebias_ + (1 << 23), subnormal, normal);
    bits = select(bits > largest_, Bits<F>{} + (largest_ + 1), bits);
    const Bits<F> with_sign = bits | (bits_of(floats) >> 24 & kSign);
    if (!has_minus_zero()) return select(bits == 0, bits, with_sign);
    return select(magnitude > kInfinity, Bits<F>{} + (kSign - 1), with_sign);
  }

 private:
  static constexpr int kSign = 0x80;
  static constexpr int kInfinity = 0x7f800000;

  KB_LANEWISE float least_value() const {
    return lanes::from_bits<float>(rebias_ + (shift_ - 22) * (1 << 23));
  }

  int shift_;
  int least_normal_;
  int rebias_;
  int lone_nan_;  // Or no pattern at all.
  int largest_;
};

// For one type, and one value at a time.
template <int kFractionBits, int kBias, int kLargest, bool kHasMinusZero>
struct Fp8 {
  static constexpr Fp8Codec kCodec{kFractionBits, kBias, kLargest, kHasMinusZero};
  KB_LANEWISE static float widen(unsigned char bits) { return kCodec.widen<float>(bits); }
  KB_LANEWISE static unsigned char narrow(float value) { return kCodec.narrow(value); }
};

using F8e4m3 = Fp8<3, 7, 0x7e, true>;
using F8e5m2 = Fp8<2, 15, 0x7b, true>;
using F8e4m3fnuz = Fp8<3, 8, 0x7f, false>;
using F8e5m2fnuz = Fp8<2, 16, 0x7f, false>;

}  // namespace
}  // namespace kb
