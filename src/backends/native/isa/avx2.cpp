#include "backends/native/isa/avx2.h"

#include "backends/native/kernels/family.h"

namespace kb::native {

extern constexpr KernelTable avx2_kernels = table_of<Avx2>(kBasicFamilies<Avx2>);

}  // namespace kb::native
