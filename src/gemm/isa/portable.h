#pragma once

#include "gemm/isa/unmasked.h"
#include "gemm/kernels/results.h"
#include "gemm/kernels/shuffles.h"

namespace kb::gemm {
namespace {

// The compiler's own 16-byte vectors. This is also the list of what an instruction set provides.
struct Portable : Unmasked {
  static constexpr int kBytes = 16;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 2;
  using F32 = Vector<float, 16>;
  using U32 = Vector<uint32_t, 16>;
  using I32 = Vector<int32_t, 16>;
  using I16 = Vector<int16_t, 16>;
  using Half = Vector<uint8_t, 8>;
  using HalfU16 = Vector<uint16_t, 8>;

  // Puts a value in a register, and makes the compiler forget where it came from.
  template <class V>
  static KB_INLINE void conceal(V& value) {
#if defined(__x86_64__)
    asm volatile("" : "+x"(value));
#elif defined(__aarch64__)
    asm volatile("" : "+w"(value));
#else
    asm volatile("" : "+m"(value));
#endif
  }

  template <class V>
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    return acc + a * b;
  }

  // The factors came from bytes, at most one of them unsigned, so each product fits in 16 bits.
  static KB_INLINE U32 multiply_add_pairs(U32 acc, U32 a, U32 b) {
    const U32 products = (U32)((I16)a * (I16)b);
    return acc + (U32)(((I32)(products << 16) >> 16) + ((I32)products >> 16));
  }

  static KB_INLINE U32 widen_u8(Vector<uint8_t, 4> bytes) {
    Vector<uint8_t, 16> wide[4] = {(Vector<uint8_t, 16>)U32{(uint32_t)bytes}};
    interleave_segments<1, 4>(wide);
    return (U32)wide[0];
  }
  static KB_INLINE U32 widen_u16(Half half) { return __builtin_convertvector((HalfU16)half, U32); }
  static KB_INLINE I16 widen_i8(Half half) {
    return __builtin_convertvector((Vector<int8_t, 8>)half, I16);
  }

  static KB_INLINE F32 widen_f16(Half half) {
    const U32 bits = widen_u16(half);
    const I32 magnitude = (I32)(bits & 0x7fff);
    const U32 rebiased = ((U32)magnitude << 13) + (112U << 23);
    const U32 subnormal = (U32)(__builtin_convertvector(magnitude, F32) * 0x1p-24F);
    const U32 finite = magnitude < 0x400 ? subnormal : rebiased;
    return (F32)((magnitude >= 0x7c00 ? rebiased | 0x7f800000 : finite) | (bits & 0x8000) << 16);
  }

  static KB_INLINE HalfU16 narrow_f16(F32 floats) {
    const U32 bits = (U32)floats & 0x7fffffff;
    const I32 magnitude = (I32)bits;
    // Beside 0.5, a float's last place is that of a subnormal f16, so the addition rounds.
    const U32 subnormal = (U32)((F32)bits + 0.5F) - 0x3f000000;
    const U32 normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    U32 result = magnitude < (113 << 23) ? subnormal : normal;
    result = magnitude >= (143 << 23) ? U32{} + 0x7c00 : result;
    result = magnitude > 0x7f800000 ? U32{} + 0x7e00 : result;
    return __builtin_convertvector(result | ((U32)floats >> 16 & 0x8000), HalfU16);
  }

  static KB_INLINE HalfU16 narrow_bf16(F32 floats) {
    return __builtin_convertvector(round_to_bf16(floats), HalfU16);
  }
  static KB_INLINE auto narrow_i8(U32 acc) {
    return __builtin_convertvector(acc, Vector<uint8_t, 4>);
  }
};

}  // namespace
}  // namespace kb::gemm
