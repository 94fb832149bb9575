#pragma once

#include <arm_neon.h>

#include "gemm/isa/portable.h"

namespace kb::gemm {
namespace {

struct Neon : Portable {
  static constexpr int kTileVectors = 4;
  using F64 = Vector<double, 16>;

  static KB_INLINE F32 multiply_add(F32 acc, F32 a, F32 b) {
    return (F32)vfmaq_f32((float32x4_t)acc, (float32x4_t)a, (float32x4_t)b);
  }
  static KB_INLINE F64 multiply_add(F64 acc, F64 a, F64 b) {
    return (F64)vfmaq_f64((float64x2_t)acc, (float64x2_t)a, (float64x2_t)b);
  }
  // The factors came from bytes, at most one of them unsigned, so each product fits in 16 bits.
  static KB_INLINE U32 multiply_add_pairs(U32 acc, U32 a, U32 b) {
    return (U32)vpadalq_s16((int32x4_t)acc, vmulq_s16((int16x8_t)a, (int16x8_t)b));
  }

  static KB_INLINE U32 widen_u16(Half half) { return (U32)vmovl_u16((uint16x4_t)half); }
  static KB_INLINE I16 widen_i8(Half half) { return (I16)vmovl_s8((int8x8_t)half); }
  static KB_INLINE F32 widen_f16(Half half) { return (F32)vcvt_f32_f16((float16x4_t)half); }
  static KB_INLINE HalfU16 narrow_f16(F32 floats) {
    return (HalfU16)vcvt_f16_f32((float32x4_t)floats);
  }
};

}  // namespace
}  // namespace kb::gemm
