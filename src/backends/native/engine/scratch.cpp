#include "backends/native/engine/scratch.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "backends/native/kernels/interface.h"

namespace kb::native {

Scratch::Scratch(int64_t bytes) {
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t alignment = bytes > kHugePage / 16 ? kHugePage : kPageBytes;
  const int64_t size = round_up(bytes + 1, alignment);
  memory_.reset(static_cast<char*>(std::aligned_alloc(alignment, size)));
  if (!memory_) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(data(), size, MADV_HUGEPAGE);
  std::memset(data(), 0, bytes);
}

}  // namespace kb::native
