#include "gemm/isa/portable.h"

#include "gemm/kernels/family.h"

namespace kb::gemm {

extern constexpr KernelTable portable_kernels = table_of<Portable>(kBasicFamilies<Portable>);

}  // namespace kb::gemm
