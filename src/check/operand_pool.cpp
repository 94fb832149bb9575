#include "check/operand_pool.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "support/rounding.h"

namespace kb {
namespace {

constexpr std::byte kGuardFill{0xA5};
constexpr int64_t kCacheLine = 64;
// Caches do not evict strictly the oldest line, so just exceeding one is not enough.
constexpr int64_t kCachesPerPool = 4;
enum RegionIndex { kA, kB, kBias, kC };

}  // namespace

OperandPool::Layout::Layout(const Problem& problem, int64_t cache_bytes)
    : regions{{{"A", 0, problem.a_bytes()},
               {"B", 0, problem.b_bytes()},
               {"the bias", 0, bias_bytes(problem)},
               {"C", 0, problem.c_bytes()}}} {
  int64_t touched_bytes = 0;
  for (const Region& region : regions) touched_bytes += round_up(region.bytes, kCacheLine);
  copies = 1 + kCachesPerPool * cache_bytes / touched_bytes;
  // Bases are staggered within the page, or loads would falsely wait for stores 4 KiB apart.
  const int64_t alignment = copies > 1024 ? kCacheLine : 4096;
  const int64_t stagger = 17 * kCacheLine;
  guard_bytes = alignment;
  for (size_t i = 0; i < regions.size(); ++i) {
    regions[i].offset = round_up(copy_bytes + guard_bytes, alignment) + i * stagger % alignment;
    copy_bytes = round_up(regions[i].offset + regions[i].bytes + guard_bytes, alignment);
  }
}

int64_t OperandPool::bytes_needed(const Problem& problem, int64_t cache_bytes) {
  const Layout layout(problem, cache_bytes);
  return layout.copies * layout.copy_bytes;
}

OperandPool::OperandPool(const Problem& problem, const TestData& data, int64_t cache_bytes)
    : data_(data), layout_(problem, cache_bytes), arena_(layout_.copies * layout_.copy_bytes) {
  for (int64_t i = 0; i < layout_.copies; ++i) {
    bases_.push_back(arena_.data() + i * layout_.copy_bytes);
  }
  // In address order, the prefetcher would fetch the next copy of a small problem ahead of its
  // call.
  std::ranges::shuffle(bases_, std::minstd_rand());

  const auto& regions = layout_.regions;
  std::byte* const first = bases_[0];
  data.fill(first + regions[kA].offset, first + regions[kB].offset, first + regions[kBias].offset);
  poison_first_copy();
  for (const Region& region : regions) {
    std::fill_n(first + region.offset - layout_.guard_bytes, layout_.guard_bytes, kGuardFill);
    std::fill_n(first + region.offset + region.bytes, layout_.guard_bytes, kGuardFill);
  }
  for (std::byte* const base : bases_) {
    if (base != first) std::memcpy(base, first, layout_.copy_bytes);
    copies_.push_back({base + regions[kA].offset, base + regions[kB].offset,
                       base + regions[kC].offset, base + regions[kBias].offset});
  }
}

void OperandPool::poison_first_copy() { data_.poison(bases_[0] + layout_.regions[kC].offset); }

double OperandPool::check_outputs(int64_t calls) const {
  const double rms_error = data_.check_output(copies_[0].c);
  for (int64_t i = 1; i < std::min(calls, layout_.copies); ++i) {
    if (std::memcmp(copies_[i].c, copies_[0].c, layout_.regions[kC].bytes) != 0) {
      data_.check_output(copies_[i].c);
    }
  }
  return rms_error;
}

void OperandPool::check_nothing_else_changed() const {
  const int64_t guard = layout_.guard_bytes;
  const auto changed = [](std::byte byte) { return byte != kGuardFill; };
  for (size_t i = 0; i < bases_.size(); ++i) {
    for (const Region& region : layout_.regions) {
      const std::byte* const start = bases_[i] + region.offset;
      const std::byte* const end = start + region.bytes;
      if (const std::byte* const at = std::find_if(end, end + guard, changed); at != end + guard) {
        if (at == end) throw WrongResult("memory was written just past the end of {}", region.name);
        throw WrongResult("memory was written {} bytes past the end of {}", at - end, region.name);
      }
      if (const std::byte* const at = std::find_if(start - guard, start, changed); at != start) {
        throw WrongResult("memory was written {} bytes before the start of {}", start - at,
                          region.name);
      }
    }
    if (i == 0 || std::memcmp(bases_[i], bases_[0], layout_.regions[kC].offset) != 0) {
      data_.check_inputs(copies_[i]);
    }
  }
}

}  // namespace kb
