#include "gemm/isa/avx2.h"
#include "gemm/kernels/family.h"

namespace kb::native {
namespace {

struct ByteQuads : Arithmetic<Avx2, uint32_t, 4> {
  static constexpr bool kOffset = true;
  // With the intrinsic, GCC copies every accumulator at every step.
  static KB_INLINE V multiply_add(V sums, V a, V b) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b));
    return sums;
  }
};

constexpr Family kFamilies[] = {family_of<ByteQuads, Element::i8>("i8")};

}  // namespace

extern constexpr KernelTable avxvnni_kernels = table_of<Avx2>(kFamilies);

}  // namespace kb::native
