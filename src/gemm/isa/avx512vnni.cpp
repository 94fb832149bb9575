#include "gemm/isa/avx512.h"
#include "gemm/kernels/family.h"

namespace kb::native {
namespace {

struct ByteQuads : Arithmetic<Avx512, uint32_t, 4> {
  static constexpr bool kOffset = true;
  // With the intrinsic, GCC copies every accumulator at every step.
  static KB_INLINE V multiply_add(V sums, V a, V b) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
  }
};

constexpr Family kFamilies[] = {family_of<ByteQuads, Element::i8>("i8")};

}  // namespace

extern constexpr KernelTable avx512vnni_kernels = table_of<Avx512>(kFamilies);

}  // namespace kb::native
