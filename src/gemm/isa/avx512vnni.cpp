#include "gemm/isa/avx512.h"
#include "gemm/kernels/family.h"

namespace kb::gemm {
namespace {

struct ByteQuads : Arithmetic<Avx512, uint32_t, 4> {
  static constexpr Offset kOffset = Offset::to_unsigned;
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    return (V)_mm512_dpbusd_epi32((__m512i)acc, (__m512i)a, (__m512i)b);
  }
};

}  // namespace

extern constexpr KernelTable avx512vnni_kernels = table_of<Avx512>(kMixedSignFamilies<ByteQuads>);

}  // namespace kb::gemm
