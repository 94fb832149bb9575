#include "backends/native/isa/portable.h"

#include "backends/native/kernels/family.h"

namespace kb::native {

extern constexpr KernelTable portable_kernels = table_of<Portable>(kBasicFamilies<Portable>);

}  // namespace kb::native
