#include "check/arena.h"

#include <sys/mman.h>

#include "backends/backend.h"
#include "machine/machine.h"
#include "support/rounding.h"
#include "support/text.h"

namespace kb {

Arena::Arena(int64_t bytes) {
  constexpr int64_t kHugePage = 2 << 20;
  const int64_t usable = round_up(bytes, kHugePage);
  mapped_bytes_ = usable + 2 * kHugePage;
  mapping_ = mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  data_ =
      reinterpret_cast<std::byte*>(round_up(reinterpret_cast<intptr_t>(mapping_) + 1, kHugePage));
  if (mapping_ == MAP_FAILED || mprotect(data_, usable, PROT_READ | PROT_WRITE) != 0) {
    if (mapping_ != MAP_FAILED) munmap(mapping_, mapped_bytes_);
    throw Unsupported("needs {} of memory; {} is available", format_bytes(bytes),
                      format_bytes(available_memory()));
  }
  madvise(data_, usable, MADV_HUGEPAGE);
}

Arena::~Arena() { munmap(mapping_, mapped_bytes_); }

}  // namespace kb
