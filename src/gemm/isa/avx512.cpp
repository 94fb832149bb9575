#include "gemm/isa/avx512.h"

#include "gemm/kernels/family.h"

namespace kb::gemm {

extern constexpr KernelTable avx512_kernels = table_of<Avx512>(kBasicFamilies<Avx512>);

}  // namespace kb::gemm
