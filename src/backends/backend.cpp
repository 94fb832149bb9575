#include "backends/backend.h"

#include "machine/machine.h"
#include "support/process.h"

namespace kb {

void HostGemm::load(std::span<const Operands> copies) {
  copies_.assign(copies.begin(), copies.end());
  next_ = 0;
}

double HostGemm::run(int64_t calls) {
  const double start = monotonic_seconds();
  for (int64_t i = 0; i < calls; ++i) {
    call(copies_[next_]);
    if (++next_ == copies_.size()) next_ = 0;
  }
  return monotonic_seconds() - start;
}

int64_t Backend::last_level_cache_bytes() { return this_machine().last_level_bytes; }

}  // namespace kb
