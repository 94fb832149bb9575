#pragma once

#include <immintrin.h>

#include "gemm/isa/unmasked.h"
#include "gemm/kernels/results.h"

namespace kb::gemm {
namespace {

struct Avx2 : Unmasked {
  static constexpr int kBytes = 32;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 2;
  using F32 = Vector<float, 32>;
  using F64 = Vector<double, 32>;
  using U32 = Vector<uint32_t, 32>;
  using Half = Vector<uint8_t, 16>;

  template <class V>
  static KB_INLINE void conceal(V& value) {
    asm volatile("" : "+x"(value));
  }

  static KB_INLINE F32 multiply_add(F32 acc, F32 a, F32 b) { return _mm256_fmadd_ps(a, b, acc); }
  static KB_INLINE F64 multiply_add(F64 acc, F64 a, F64 b) { return _mm256_fmadd_pd(a, b, acc); }
  static KB_INLINE U32 multiply_add_pairs(U32 acc, U32 a, U32 b) {
    acc += (U32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
    asm volatile("" : : "x"(acc));  // Otherwise all products are formed first, and spilled.
    return acc;
  }

  // Loading from a padded copy would wait for the copy's stores.
  __attribute__((noinline)) static __m256i load_start(const char* from, int64_t bytes) {
    using I32 = Vector<int32_t, 32>;
    constexpr I32 kIndex = {0, 1, 2, 3, 4, 5, 6, 7};
    const int whole = static_cast<int>(bytes / 4);
    uint32_t rest = 0;
    for (int64_t i = bytes - 1; i >= whole * 4; --i) {
      rest = rest << 8 | static_cast<uint8_t>(from[i]);
    }
    const __m256i words =
        _mm256_maskload_epi32(reinterpret_cast<const int*>(from), (__m256i)(kIndex < whole));
    return words | (__m256i)((U32)(kIndex == whole) & rest);
  }

  template <class V>
  static KB_INLINE V load_part(const char* from, int64_t bytes) {
    if (bytes == sizeof(V)) return load<V>(from);
    // A masked load that reaches into an unmapped page is slow, and under qemu it faults.
    if (reinterpret_cast<uintptr_t>(from) % 4096 > 4096 - 32) return load_few<V>(from, bytes);
    if constexpr (sizeof(V) == 32) {
      return (V)load_start(from, bytes);
    } else if constexpr (sizeof(V) == 16) {
      return (V)_mm256_castsi256_si128(load_start(from, bytes));
    } else {
      return (V)load_start(from, bytes)[0];
    }
  }

  template <class V, int UnitBytes>
  static KB_INLINE V repeat(const char* from) {
    return (V)_mm256_broadcastsi128_si256(load<__m128i>(from));
  }

  static KB_INLINE U32 widen_u8(Vector<uint8_t, 8> bytes) {
    return (U32)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)bytes));
  }
  static KB_INLINE U32 widen_u16(Half half) { return (U32)_mm256_cvtepu16_epi32((__m128i)half); }
  static KB_INLINE U32 widen_i8(Half half) { return (U32)_mm256_cvtepi8_epi16((__m128i)half); }
  static KB_INLINE F32 widen_f16(Half half) { return _mm256_cvtph_ps((__m128i)half); }

  static KB_INLINE Half narrow_f16(F32 floats) {
    return (Half)_mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT);
  }
  static KB_INLINE __m128i pack_u16(U32 small) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)small),
                            _mm256_extracti128_si256((__m256i)small, 1));
  }
  static KB_INLINE Half narrow_bf16(F32 floats) { return (Half)pack_u16(round_to_bf16(floats)); }
  static KB_INLINE int64_t narrow_i8(U32 acc) {
    const __m128i halves = pack_u16(acc & 0xff);
    return _mm_cvtsi128_si64(_mm_packus_epi16(halves, halves));
  }
};

}  // namespace
}  // namespace kb::gemm
