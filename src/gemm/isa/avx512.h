#pragma once

// GCC 12 warns about the deliberately undefined vectors in its own header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "gemm/kernels/results.h"

namespace kb::gemm {
namespace {

struct Avx512 {
  static constexpr int kBytes = 64;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 4;
  static constexpr bool kMasks = true;
  using F32 = Vector<float, 64>;
  using F64 = Vector<double, 64>;
  using U32 = Vector<uint32_t, 64>;
  using Half = Vector<uint8_t, 32>;

  template <class V>
  static KB_INLINE void conceal(V& value) {
    asm volatile("" : "+v"(value));
  }

  static KB_INLINE F32 multiply_add(F32 acc, F32 a, F32 b) { return _mm512_fmadd_ps(a, b, acc); }
  static KB_INLINE F64 multiply_add(F64 acc, F64 a, F64 b) { return _mm512_fmadd_pd(a, b, acc); }
  static KB_INLINE U32 multiply_add_pairs(U32 acc, U32 a, U32 b) {
    acc += (U32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
    asm volatile("" : : "v"(acc));  // Otherwise all products are formed first, and spilled.
    return acc;
  }

  template <class V>
  static KB_INLINE V load_part(const char* from, int64_t bytes) {
    const uint64_t mask = _bzhi_u64(~uint64_t{0}, bytes);
    if constexpr (sizeof(V) == 64) {
      return (V)_mm512_maskz_loadu_epi8(mask, from);
    } else if constexpr (sizeof(V) == 32) {
      return (V)_mm256_maskz_loadu_epi8(mask, from);
    } else {
      return (V)_mm_maskz_loadu_epi8(mask, from);
    }
  }

  template <class V>
  static KB_INLINE void store_part(char* to, V value, int64_t bytes) {
    const uint64_t mask = _bzhi_u64(~uint64_t{0}, bytes);
    if constexpr (sizeof(V) == 64) {
      _mm512_mask_storeu_epi8(to, mask, (__m512i)value);
    } else if constexpr (sizeof(V) == 32) {
      _mm256_mask_storeu_epi8(to, mask, (__m256i)value);
    } else {
      _mm_mask_storeu_epi8(to, mask, (__m128i)value);
    }
  }

  template <class V, int UnitBytes>
  static KB_INLINE V repeat(const char* from) {
    if constexpr (UnitBytes == 32) {
      return (V)_mm512_broadcast_i64x4(load<__m256i>(from));
    } else {
      return (V)_mm512_broadcast_i32x4(load<__m128i>(from));
    }
  }

  static KB_INLINE U32 widen_u8(Vector<uint8_t, 16> bytes) {
    return (U32)_mm512_cvtepu8_epi32((__m128i)bytes);
  }
  static KB_INLINE U32 widen_u16(Half half) { return (U32)_mm512_cvtepu16_epi32((__m256i)half); }
  static KB_INLINE U32 widen_i8(Half half) { return (U32)_mm512_cvtepi8_epi16((__m256i)half); }
  static KB_INLINE F32 widen_f16(Half half) { return _mm512_cvtph_ps((__m256i)half); }

  static KB_INLINE Half narrow_f16(F32 floats) {
    return (Half)_mm512_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT);
  }
  static KB_INLINE Half narrow_bf16(F32 floats) {
    return (Half)_mm512_cvtepi32_epi16((__m512i)round_to_bf16(floats));
  }
  static KB_INLINE auto narrow_i8(U32 acc) {
    return (Vector<uint8_t, 16>)_mm512_cvtepi32_epi8((__m512i)acc);
  }
};

}  // namespace
}  // namespace kb::gemm
