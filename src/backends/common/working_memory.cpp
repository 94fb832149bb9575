#include "backends/common/working_memory.h"

#include "machine/machine.h"

namespace kb {

Buffer working_memory(int64_t bytes) {
  if (bytes > Buffer::kHugePage && bytes > available_memory()) throw OutOfMemory(bytes);
  return Buffer::touched(bytes);
}

}  // namespace kb
