#include "check/operand_pool.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "check/scalars.h"
#include "machine/cpus.h"
#include "support/rounding.h"

namespace kb {
namespace {

using enum OperandPool::Slot;
using Side = Region::Side;

constexpr OperandPool::Slot kSlots[] = {kA, kB, kBias, kC};
// Caches do not evict strictly the oldest line, so just exceeding one is not enough.
constexpr int64_t kCachesPerPool = 4;
// Bases are staggered within the page, or loads would falsely wait for stores 4 KiB apart.
constexpr int64_t kStagger = 17 * OperandPool::kCacheLine;
// The inputs' filler would hide the writing of a value that came from beside an input.
constexpr std::byte kFillerOfC{0xA5};

std::array<int64_t, 4> operand_sizes(const Problem& problem) {
  return {problem.a_view().bytes(), problem.b_view().bytes(), bias_bytes(problem),
          problem.c_view().bytes()};
}

// What a call brings into the cache, in units of `line` bytes: no empty group's B, and no padding
// but what shares a line with values.
std::array<int64_t, 4> bytes_touched(const Problem& problem, int64_t line) {
  const auto of = [&](const View& view, int64_t matrices) {
    const int64_t row = std::min(round_up(view.format.bytes_of(view.stored_columns()), line),
                                 view.format.bytes_of(view.leading_dimension()));
    return round_up(std::min(matrices, view.matrices) * view.stored_rows() * row, line);
  };
  const int64_t products = Products(problem).size();
  return {of(problem.a_view(), products), of(problem.b_view(), products),
          round_up(bias_bytes(problem), line), of(problem.c_view(), products)};
}

// What follows each row of C. One-byte types have no NaN that a kernel would not write too.
std::vector<std::byte> padding_of_c(const View& c) {
  std::vector padding(c.format.bytes_of(c.padding), kFillerOfC);
  if (is_integer(c.format.type) || is_fp8(c.format.type)) return padding;
  with_bits(c.format.type, [&]<class Bits>(Bits) {
    // Unlike the one that C itself is reset to.
    std::fill_n(reinterpret_cast<Bits*>(padding.data()), c.padding,
                signalling_nan(c.format.type) + 1);
  });
  return padding;
}

void check_guard(const Region& region, Side side) {
  const std::span<const std::byte> guard = region.guard(side);
  const std::byte fill = region.filler;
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

OperandPool::Layout::Layout(const Problem& problem, Eviction eviction)
    : sizes(operand_sizes(problem)) {
  const std::array<int64_t, 4> touched = bytes_touched(problem, kCacheLine);
  int64_t touched_in_copy = 0;
  for (const Slot slot : kSlots) {
    is_copied[slot] = eviction.cache != Cache::weights || slot == slot_of(problem.weights_in);
    if (is_copied[slot]) touched_in_copy += touched[slot];
  }
  if (eviction.cache != Cache::hot) {
    copies += kCachesPerPool * eviction.cache_bytes / touched_in_copy;
  }
  guard_bytes = copies > 1024 ? kCacheLine : 4096;
  place(guard_bytes, {0, kStagger, 2 * kStagger, 3 * kStagger});
}

OperandPool::Layout::Layout(const Problem& problem, Side side, int64_t gap)
    : sizes(operand_sizes(problem)), guard_bytes(128 << 10) {
  const int64_t page = getpagesize();
  std::array<int64_t, 4> phases{0, 0, 0, 3 * kStagger};
  for (const Slot input : kInputs) {
    phases[input] =
        side == Side::before ? gap : page - (round_up(sizes[input], kCacheLine) + gap) % page;
  }
  place(page, phases);
}

void OperandPool::Layout::place(int64_t alignment, const std::array<int64_t, 4>& phases) {
  int64_t end = 0;
  for (const bool copied : {false, true}) {
    shared_bytes = end;
    // The shared operands keep their stagger, however densely the copies lie.
    const int64_t unit = copied ? alignment : std::max<int64_t>(alignment, 4096);
    for (const Slot slot : kSlots) {
      if (is_copied[slot] != copied) continue;
      offsets[slot] = round_up(end + guard_bytes, unit) + phases[slot] % unit;
      end = round_up(offsets[slot] + sizes[slot] + guard_bytes, unit);
    }
  }
  copy_bytes = end - shared_bytes;
}

int64_t OperandPool::copies_needed(const Problem& problem, Eviction eviction) {
  return Layout(problem, eviction).copies;
}

int64_t OperandPool::bytes_needed(const Problem& problem, Eviction eviction) {
  const Layout timed(problem, eviction);
  // Many copies of a huge padding can overflow the count.
  if (1.0 * timed.copies * timed.copy_bytes > kMaxBytes) return static_cast<int64_t>(kMaxBytes);
  // A gap can take one more page for each input.
  return std::max(timed.bytes(),
                  Layout(problem, Side::before, 0).bytes() + std::ssize(kInputs) * getpagesize());
}

OperandPool::OperandPool(const Problem& problem, Eviction eviction)
    : problem_(problem),
      layout_(problem, eviction),
      memory_(round_up(bytes_needed(problem, eviction), Buffer::kHugePage)) {
  lay_out(layout_);
}

void OperandPool::lay_out(const Layout& layout) {
  layout_ = layout;
  bases_.resize(layout.copies);
  copies_.resize(layout.copies);
  for (int64_t i = 0; i < layout.copies; ++i) bases_[i] = memory_.data() + i * layout.copy_bytes;
  // In address order, the prefetcher would fetch the next copy of a small problem ahead of its
  // call.
  std::ranges::shuffle(bases_, std::minstd_rand());
  for (int64_t i = 0; i < layout.copies; ++i) {
    const auto start = [&](Slot slot) { return region(slot, i).bytes.data(); };
    copies_[i] = {start(kA), start(kB), start(kC), start(kBias)};
  }
}

Region OperandPool::region(Slot slot, int64_t copy) const {
  constexpr const char* kNames[] = {"A", "B", "the bias", "C"};
  const std::byte fillers[] = {filler_of(problem_.a.format), filler_of(problem_.b.format),
                               filler_of(problem_.accumulator()), kFillerOfC};
  std::byte* const base = layout_.is_copied[slot] ? bases_[copy] : memory_.data();
  return {kNames[slot],
          {base + layout_.offsets[slot], static_cast<size_t>(layout_.sizes[slot])},
          layout_.guard_bytes,
          fillers[slot]};
}

int64_t OperandPool::bytes_in_use() const {
  const std::array<int64_t, 4> touched = bytes_touched(problem_, 1);
  return copies_of(kA) * touched[kA] + copies_of(kB) * touched[kB] + copies_of(kC) * touched[kC];
}

void OperandPool::keep_first_copy() {
  bases_.resize(1);
  copies_.resize(1);
}

void OperandPool::move_to_page_boundaries(Side side, int64_t gap) {
  lay_out(Layout(problem_, side, gap));
}

// The offsets of a copy up to `end`, without the B of empty groups. Only the first copy has those
// written, as they can be most of the pool.
std::vector<OperandPool::Extent> OperandPool::extents_in_use(int64_t end) const {
  std::vector<Extent> extents{{layout_.shared_bytes, end}};
  for (int64_t group = 0; group < std::ssize(problem_.groups); ++group) {
    if (problem_.groups[group] > 0) continue;
    const View b = problem_.b_view();
    extents.back().end = layout_.offsets[kB] + b.offset(group, 0, 0);
    if (extents.back().begin == extents.back().end) extents.pop_back();
    extents.push_back({layout_.offsets[kB] + b.offset(group + 1, 0, 0), end});
  }
  return extents;
}

void OperandPool::fill(const TestData& data) {
  data.fill(region(kA).bytes.data(), region(kB).bytes.data(), region(kBias).bytes.data());
  const View c = problem_.c_view();
  std::byte* const start_of_c = region(kC).bytes.data();
  data.reset_c(start_of_c, data.cpus());
  const std::vector<std::byte> padding = padding_of_c(c);
  for (int64_t row = 0; row < c.matrices * c.rows && !padding.empty(); ++row) {
    std::ranges::copy(padding, start_of_c + c.offset(row / c.rows, row % c.rows, c.columns));
  }
  for (const Slot slot : kSlots) {
    for (const Side side : {Side::before, Side::after}) {
      std::ranges::fill(region(slot).guard(side), region(slot).filler);
    }
  }
  const int64_t others = std::ssize(bases_) - 1;
  const std::vector<Extent> extents = extents_in_use(layout_.shared_bytes + layout_.copy_bytes);
  share_work(data.cpus(), others * layout_.copy_bytes, [&](int64_t part, int64_t parts) {
    // In the order of use, so that the first are evicted by the rest.
    for (int64_t i = 1 + part; i <= others; i += parts) {
      for (const auto& [begin, end] : extents) {
        std::memcpy(bases_[i] + begin, bases_[0] + begin, end - begin);
      }
    }
  });
}

void OperandPool::reset_c(const TestData& data, std::span<const int> cpus) {
  for (int64_t i = 0; i < copies_of(kC); ++i) data.reset_c(region(kC, i).bytes.data(), cpus);
  if (copies_of(kC) == 1) return;
  const std::vector<Extent> extents = extents_in_use(layout_.shared_bytes + layout_.copy_bytes);
  for (const volatile std::byte* const base : bases_) {
    for (const auto& [begin, end] : extents) {
      for (int64_t at = begin; at < end; at += kCacheLine) {
        [[maybe_unused]] const std::byte read = base[at];
      }
    }
  }
}

void OperandPool::check_padding_of_c(int64_t copy) const {
  const View c = problem_.c_view();
  const std::vector<std::byte> padding = padding_of_c(c);
  for (int64_t row = 0; row < c.matrices * c.rows; ++row) {
    const std::byte* const found =
        region(kC, copy).bytes.data() + c.offset(row / c.rows, row % c.rows, c.columns);
    if (std::memcmp(found, padding.data(), padding.size()) == 0) continue;
    const int64_t offset = std::mismatch(padding.begin(), padding.end(), found).second - found;
    throw WrongResult("the padding at C{} was overwritten; N is {} and ldc is {}",
                      place_name(problem_, c.matrices == 1 ? -1 : row / c.rows, row % c.rows,
                                 c.columns + offset / c.format.bytes_of(1)),
                      c.columns, c.leading_dimension());
  }
}

void OperandPool::check_guards() const {
  for (int64_t copy = 0; copy < std::ssize(bases_); ++copy) {
    if (problem_.c.padding > 0 && copy < copies_of(kC)) check_padding_of_c(copy);
    for (const Slot slot : kSlots) {
      if (copy >= copies_of(slot)) continue;
      for (const Side side : {Side::after, Side::before}) check_guard(region(slot, copy), side);
    }
  }
}

void OperandPool::check_inputs(const TestData& data) const {
  data.check_inputs(copies_[0]);
  const std::vector<Extent> extents = extents_in_use(
      layout_.is_copied[kC] ? layout_.offsets[kC] : layout_.shared_bytes + layout_.copy_bytes);
  for (size_t i = 1; i < bases_.size(); ++i) {
    for (const auto& [begin, end] : extents) {
      if (std::memcmp(bases_[i] + begin, bases_[0] + begin, end - begin) == 0) continue;
      // Completes the copy, so that the report is of what the kernel wrote.
      for (size_t gap = 1; gap < extents.size(); ++gap) {
        const int64_t from = extents[gap - 1].end;
        std::memcpy(bases_[i] + from, bases_[0] + from, extents[gap].begin - from);
      }
      data.check_inputs(copies_[i]);
    }
  }
}

}  // namespace kb
