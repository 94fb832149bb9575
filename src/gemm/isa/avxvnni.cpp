#include "gemm/isa/avx2.h"
#include "gemm/kernels/family.h"

namespace kb::gemm {
namespace {

struct ByteQuads : Arithmetic<Avx2, uint32_t, 4> {
  static constexpr Offset kOffset = Offset::to_unsigned;
  // With the intrinsic, GCC copies every accumulator at every step.
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(acc) : "x"(a), "x"(b));
    return acc;
  }
};

}  // namespace

extern constexpr KernelTable avxvnni_kernels = table_of<Avx2>(kMixedSignFamilies<ByteQuads>);

}  // namespace kb::gemm
