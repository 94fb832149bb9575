#include "backends/backend.h"

#include <algorithm>
#include <random>

#include "backends/common/working_memory.h"
#include "machine/machine.h"
#include "support/process.h"
#include "support/rounding.h"

namespace kb {

void HostGemm::load_weights(std::span<const Operands> copies) {
  if (!packing_) return;
  if (packed_copies_.size() < copies.size()) {
    const int64_t stride = round_up(packing_->bytes, 64);
    // On huge pages whatever their size, as the plain weights are.
    packed_memory_ = working_memory(round_up(std::ssize(copies) * stride, Buffer::kHugePage));
    packed_copies_.clear();
    for (size_t i = 0; i < copies.size(); ++i) {
      packed_copies_.push_back(packed_memory_.data() + i * stride);
    }
    // In address order, the prefetcher would fetch a small copy ahead of its call.
    std::ranges::shuffle(packed_copies_, std::minstd_rand());
  }
  for (size_t i = 0; i < copies.size(); ++i) {
    packing_->pack(copies[i].input(packing_->weights), packed_copies_[i]);
  }
}

void HostGemm::load(std::span<const Operands> copies) {
  copies_.assign(copies.begin(), copies.end());
  for (size_t i = 0; packing_ && i < copies.size(); ++i) {
    copies_[i].input(packing_->weights) = packed_copies_.at(i);
  }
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
