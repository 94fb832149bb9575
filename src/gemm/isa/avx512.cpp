#include "gemm/isa/avx512.h"

#include "gemm/kernels/family.h"

namespace kb::native {

extern constexpr KernelTable avx512_kernels = table_of<Avx512>(kBasicFamilies<Avx512>);

}  // namespace kb::native
