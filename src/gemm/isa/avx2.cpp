#include "gemm/isa/avx2.h"

#include "gemm/kernels/family.h"

namespace kb::gemm {

extern constexpr KernelTable avx2_kernels = table_of<Avx2>(kBasicFamilies<Avx2>);

}  // namespace kb::gemm
