#include "gemm/isa/neon.h"

#include "gemm/kernels/family.h"

namespace kb::gemm {

extern constexpr KernelTable neon_kernels = table_of<Neon>(kBasicFamilies<Neon>);

}  // namespace kb::gemm
