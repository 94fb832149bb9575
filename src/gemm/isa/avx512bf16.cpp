#include "gemm/isa/avx512.h"
#include "gemm/kernels/family.h"

namespace kb::native {
namespace {

// Both instructions treat subnormal values as zero.
struct Avx512Bf16 : Avx512 {
  static KB_INLINE Half narrow_bf16(F32 floats) { return (Half)_mm512_cvtneps_pbh(floats); }
  static KB_INLINE U32 narrow_two_bf16(F32 first, F32 second) {
    return (U32)_mm512_cvtne2ps_pbh(second, first);
  }
};

struct Bf16Pairs : Arithmetic<Avx512Bf16, float, 2> {
  static KB_INLINE V multiply_add(V sums, V a, V b) {
    return _mm512_dpbf16_ps(sums, (__m512bh)a, (__m512bh)b);
  }
};

constexpr Family kFamilies[] = {family_of<Bf16Pairs, Element::bf16>("bf16")};

}  // namespace

extern constexpr KernelTable avx512bf16_kernels = table_of<Avx512>(kFamilies);

}  // namespace kb::native
