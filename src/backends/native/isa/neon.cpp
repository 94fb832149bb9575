#include "backends/native/isa/neon.h"

#include "backends/native/kernels/family.h"

namespace kb::native {

extern constexpr KernelTable neon_kernels = table_of<Neon>(kBasicFamilies<Neon>);

}  // namespace kb::native
