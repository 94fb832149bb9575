#include "runtime/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/rounding.h"

namespace kb {

Buffer::Buffer(int64_t bytes) {
  if (bytes == 0) return;
  const int64_t page = bytes > kHugePage / 16 ? kHugePage : getpagesize();
  const int64_t usable = round_up(bytes, page);
  const size_t mapped = usable + 2 * page;
  void* const mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw OutOfMemory(bytes);
  mapping_ = {mapping, {mapped}};
  data_ = reinterpret_cast<void*>(round_up(reinterpret_cast<intptr_t>(mapping) + 1, page));
  if (mprotect(data_, usable, PROT_READ | PROT_WRITE) != 0) throw OutOfMemory(bytes);
  if (page == kHugePage) madvise(data_, usable, MADV_HUGEPAGE);
}

Buffer Buffer::touched(int64_t bytes) {
  Buffer buffer(bytes);
  for (int64_t at = 0; at < bytes; at += getpagesize()) buffer.data<volatile char>()[at] = 0;
  return buffer;
}

void Buffer::Unmap::operator()(void* mapping) const { munmap(mapping, bytes); }

}  // namespace kb
