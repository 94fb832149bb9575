#include "gemm/isa/portable.h"

#include "gemm/kernels/family.h"

namespace kb::native {

extern constexpr KernelTable portable_kernels = table_of<Portable>(kBasicFamilies<Portable>);

}  // namespace kb::native
