#include "backends/common/scratch.h"

#include <sys/mman.h>

#include <cstring>

#include "backends/backend.h"
#include "machine/machine.h"
#include "support/text.h"

namespace kb {

Scratch::Scratch(size_t bytes) {
  if (bytes == 0) return;
  constexpr size_t kHugePage = 2 << 20;
  const size_t alignment = bytes >= kHugePage / 4 ? kHugePage : 4096;
  const size_t size = (bytes + alignment - 1) / alignment * alignment;
  if (size <= kHugePage || static_cast<int64_t>(size) <= available_memory()) {
    memory_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, size)));
  }
  if (!memory_) {
    throw Unsupported("needs {} of working memory, and {} is free", format_bytes(size),
                      format_bytes(available_memory()));
  }
  if (alignment == kHugePage) madvise(data(), size, MADV_HUGEPAGE);
  std::memset(data(), 0, size);
}

}  // namespace kb
