#include "gemm/isa/avx512.h"
#include "gemm/kernels/family.h"

namespace kb::gemm {
namespace {

struct ByteQuads : Arithmetic<Avx512, uint32_t, 4> {
  static constexpr Offset kOffset = Offset::to_unsigned;
  // With the intrinsic, GCC copies every accumulator at every step.
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    asm("vpdpbusd %2, %1, %0" : "+v"(acc) : "v"(a), "v"(b));
    return acc;
  }
};

}  // namespace

extern constexpr KernelTable avx512vnni_kernels = table_of<Avx512>(kMixedSignFamilies<ByteQuads>);

}  // namespace kb::gemm
