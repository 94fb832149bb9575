#include "gemm/isa/avx2.h"
#include "gemm/kernels/family.h"

namespace kb::gemm {
namespace {

struct ByteQuads : Arithmetic<Avx2, uint32_t, 4> {
  static constexpr Offset kOffset = Offset::to_unsigned;
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    return (V)_mm256_dpbusd_avx_epi32((__m256i)acc, (__m256i)a, (__m256i)b);
  }
};

}  // namespace

extern constexpr KernelTable avxvnni_kernels = table_of<Avx2>(kMixedSignFamilies<ByteQuads>);

}  // namespace kb::gemm
