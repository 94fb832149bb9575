#include "gemm/isa/neon.h"
#include "gemm/kernels/family.h"

namespace kb::gemm {
namespace {

struct ByteQuads : Arithmetic<Neon, uint32_t, 4> {
  static constexpr Offset kOffset = Offset::to_signed;
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    return (V)vdotq_s32((int32x4_t)acc, (int8x16_t)a, (int8x16_t)b);
  }
};

constexpr Family kFamilies[] = {family_of<ByteQuads, Dtype::i8, second_is_i8>("i8")};

}  // namespace

extern constexpr KernelTable neondot_kernels = table_of<Neon>(kFamilies);

}  // namespace kb::gemm
