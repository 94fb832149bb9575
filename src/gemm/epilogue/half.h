#pragma once

// Conversions between f32 and the bits of f16 and bf16, rounding to nearest even. They have no
// branches, so that compilers vectorise loops over them, and they hold under -ffast-math.
namespace kb {
namespace {

#define KB_HALF [[gnu::always_inline, maybe_unused]] inline

KB_HALF unsigned bits_of_f32(float value) { return __builtin_bit_cast(unsigned, value); }
KB_HALF float f32_with_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }

// A ?: would let the compiler move float arithmetic behind a branch, and then not vectorise it.
KB_HALF unsigned choose_bits(bool first, unsigned a, unsigned b) {
  const unsigned mask = 0U - first;
  return (a & mask) | (b & ~mask);
}

KB_HALF float f32_from_bf16(unsigned short half) { return f32_with_bits(unsigned{half} << 16); }

KB_HALF unsigned short bf16_from_f32(float value) {
  const unsigned bits = bits_of_f32(value);
  const bool is_nan = static_cast<int>(bits & 0x7fffffff) > 0x7f800000;
  return choose_bits(is_nan, bits | 0x400000, bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

KB_HALF float f32_from_f16(unsigned short half) {
  const int magnitude = half & 0x7fff;
  const unsigned normal =
      (magnitude << 13) + choose_bits(magnitude >= 0x7c00, 224 << 23, 112 << 23);
  const unsigned subnormal = bits_of_f32(static_cast<float>(magnitude) * 0x1p-24F);
  return f32_with_bits(choose_bits(magnitude < 0x400, subnormal, normal) | (half & 0x8000U) << 16);
}

KB_HALF unsigned short f16_from_f32(float value) {
  const unsigned bits = bits_of_f32(value);
  const int magnitude = static_cast<int>(bits & 0x7fffffff);
  const unsigned normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // Beside 0.5, an f32's last bit is worth 2^-24, as a subnormal f16's is.
  const unsigned subnormal = bits_of_f32(f32_with_bits(magnitude) + 0.5F) - bits_of_f32(0.5F);
  const unsigned finite = choose_bits(magnitude < 113 << 23, subnormal, normal);
  const unsigned beyond = choose_bits(magnitude > 0x7f800000, 0x7e00, 0x7c00);
  return choose_bits(magnitude < 143 << 23, finite, beyond) | (bits >> 16 & 0x8000);
}

#undef KB_HALF

}  // namespace
}  // namespace kb
