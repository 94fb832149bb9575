#include "check/operand_pool.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "support/rounding.h"

namespace kb {
namespace {

using enum OperandPool::Operand;
using Side = Region::Side;

// Caches do not evict strictly the oldest line, so just exceeding one is not enough.
constexpr int64_t kCachesPerPool = 4;
// Bases are staggered within the page, or loads would falsely wait for stores 4 KiB apart.
constexpr int64_t kStagger = 17 * OperandPool::kCacheLine;

std::array<int64_t, 4> operand_sizes(const Problem& problem) {
  return {problem.a_view().bytes(), problem.b_view().bytes(), bias_bytes(problem),
          problem.c_view().bytes()};
}

// All ones is a NaN in every floating-point type. Beside C it would hide the writing of a value
// that came from beside an input.
std::byte guard_fill(OperandPool::Operand operand) {
  return operand == kC ? std::byte{0xA5} : std::byte{0xFF};
}

void check_guard(const Region& region, Side side, std::byte fill) {
  const std::span<const std::byte> guard = region.guard(side);
  if (guard[0] == fill && std::memcmp(guard.data(), &guard[1], guard.size() - 1) == 0) return;
  const int64_t at =
      std::ranges::find_if(guard, [=](std::byte byte) { return byte != fill; }) - guard.begin();
  if (side == Side::before) {
    throw WrongResult("memory was written {} bytes before the start of {}", region.guard_bytes - at,
                      region.name);
  }
  if (at == 0) throw WrongResult("memory was written just past the end of {}", region.name);
  throw WrongResult("memory was written {} bytes past the end of {}", at, region.name);
}

}  // namespace

std::span<std::byte> Region::rest_of_line() const {
  return guard(Side::after).first(-bytes.size() % OperandPool::kCacheLine);
}

OperandPool::Layout::Layout(const Problem& problem, int64_t cache_bytes)
    : sizes(operand_sizes(problem)) {
  int64_t touched_bytes = 0;
  for (const int64_t size : sizes) touched_bytes += round_up(size, kCacheLine);
  copies = 1 + kCachesPerPool * cache_bytes / touched_bytes;
  guard_bytes = copies > 1024 ? kCacheLine : 4096;
  place(guard_bytes, {0, kStagger, 2 * kStagger, 3 * kStagger});
}

OperandPool::Layout::Layout(const Problem& problem, Side side, int64_t gap)
    : sizes(operand_sizes(problem)), guard_bytes(128 << 10) {
  const int64_t page = getpagesize();
  std::array<int64_t, 4> phases{0, 0, 0, 3 * kStagger};
  for (const Operand input : kInputs) {
    phases[input] =
        side == Side::before ? gap : page - (round_up(sizes[input], kCacheLine) + gap) % page;
  }
  place(page, phases);
}

void OperandPool::Layout::place(int64_t alignment, const std::array<int64_t, 4>& phases) {
  for (size_t i = 0; i < sizes.size(); ++i) {
    offsets[i] = round_up(copy_bytes + guard_bytes, alignment) + phases[i] % alignment;
    copy_bytes = round_up(offsets[i] + sizes[i] + guard_bytes, alignment);
  }
}

int64_t OperandPool::bytes_needed(const Problem& problem, int64_t cache_bytes) {
  const Layout timed(problem, cache_bytes);
  const Layout moved(problem, Side::before, 0);
  // A gap can take one more page for each input.
  return std::max(timed.copies * timed.copy_bytes,
                  moved.copy_bytes + std::ssize(kInputs) * getpagesize());
}

OperandPool::OperandPool(const Problem& problem, int64_t cache_bytes)
    : problem_(problem),
      layout_(problem, cache_bytes),
      memory_(round_up(bytes_needed(problem, cache_bytes), Buffer::kHugePage)) {
  lay_out(layout_);
}

void OperandPool::lay_out(const Layout& layout) {
  layout_ = layout;
  bases_.clear();
  for (int64_t i = 0; i < layout.copies; ++i) {
    bases_.push_back(memory_.data() + i * layout.copy_bytes);
  }
  // In address order, the prefetcher would fetch the next copy of a small problem ahead of its
  // call.
  std::ranges::shuffle(bases_, std::minstd_rand());
  copies_.clear();
  for (std::byte* const base : bases_) {
    const auto& at = layout.offsets;
    copies_.push_back({base + at[kA], base + at[kB], base + at[kC], base + at[kBias]});
  }
}

Region OperandPool::region(Operand operand, size_t copy) const {
  constexpr const char* kNames[] = {"A", "B", "the bias", "C"};
  return {kNames[operand],
          {bases_[copy] + layout_.offsets[operand], static_cast<size_t>(layout_.sizes[operand])},
          layout_.guard_bytes};
}

void OperandPool::keep_first_copy() {
  bases_.resize(1);
  copies_.resize(1);
}

void OperandPool::move_to_page_boundaries(Side side, int64_t gap) {
  lay_out(Layout(problem_, side, gap));
}

void OperandPool::fill(const TestData& data) {
  data.fill(region(kA).bytes.data(), region(kB).bytes.data(), region(kBias).bytes.data());
  data.poison(region(kC).bytes.data());
  for (const Operand operand : {kA, kB, kBias, kC}) {
    for (const Side side : {Side::before, Side::after}) {
      const std::span<std::byte> guard = region(operand).guard(side);
      std::memset(guard.data(), static_cast<int>(guard_fill(operand)), guard.size());
    }
  }
  for (size_t i = 1; i < bases_.size(); ++i) std::memcpy(bases_[i], bases_[0], layout_.copy_bytes);
}

void OperandPool::check_guards() const {
  for (size_t copy = 0; copy < bases_.size(); ++copy) {
    for (const Operand operand : {kA, kB, kBias, kC}) {
      for (const Side side : {Side::after, Side::before}) {
        check_guard(region(operand, copy), side, guard_fill(operand));
      }
    }
  }
}

void OperandPool::check_inputs(const TestData& data) const {
  for (size_t i = 0; i < bases_.size(); ++i) {
    if (i == 0 || std::memcmp(bases_[i], bases_[0], layout_.offsets[kC]) != 0) {
      data.check_inputs(copies_[i]);
    }
  }
}

}  // namespace kb
