#pragma once

#include <array>
#include <span>
#include <vector>

#include "check/test_data.h"
#include "runtime/buffer.h"

namespace kb {

// One operand's memory, with a guard zone on either side.
struct Region {
  enum class Side { before, after };

  const char* name;
  std::span<std::byte> bytes;
  int64_t guard_bytes;
  std::byte filler;  // Of the guard zones.

  std::span<std::byte> guard(Side side) const {
    return {bytes.data() + (side == Side::before ? -guard_bytes : std::ssize(bytes)),
            static_cast<size_t>(guard_bytes)};
  }
  // From the operand's end to the end of its last cache line.
  std::span<std::byte> rest_of_line() const;
};

// Which operands a call must not find in the cache, and how large that is.
struct Eviction {
  Cache cache = Cache::hot;
  int64_t cache_bytes = 0;
};

// A problem's operands in memory. Those that are to be cold have as many copies as it takes to push
// each out of the cache before it is used again. The guard zones of the inputs hold NaN.
class OperandPool {
 public:
  static constexpr int64_t kCacheLine = 64;
  enum Slot { kA, kB, kBias, kC };
  static constexpr Slot kInputs[] = {kA, kB, kBias};
  static Slot slot_of(Input input) { return input == Input::a ? kA : kB; }

  OperandPool(const Problem& problem, Eviction eviction);

  static int64_t copies_needed(const Problem& problem, Eviction eviction);
  static int64_t bytes_needed(const Problem& problem, Eviction eviction);

  std::span<const Operands> copies() const { return copies_; }
  int64_t copies_of(Slot slot) const { return layout_.is_copied[slot] ? std::ssize(copies_) : 1; }
  Region region(Slot slot, int64_t copy = 0) const;
  int64_t bytes_in_use() const;  // By the calls on all copies.

  void keep_first_copy();
  // Lays out one copy, to be filled, with wide guard zones. The first or last cache line of each
  // input is `gap` bytes from a page boundary.
  void move_to_page_boundaries(Region::Side side, int64_t gap);
  // Writes the inputs, the padding and the guard zones, and resets C.
  void fill(const TestData& data);
  // Resets every copy of C, and leaves it as cold as calls on all copies would.
  void reset_c(const TestData& data, std::span<const int> cpus);

  // These throw WrongResult.
  void check_guards() const;  // And the padding of C.
  void check_inputs(const TestData& data) const;

 private:
  // The shared operands come first. Each copy of the others is `copy_bytes` after the last.
  struct Layout {
    Layout(const Problem& problem, Eviction eviction);
    Layout(const Problem& problem, Region::Side side, int64_t gap);
    void place(int64_t alignment, const std::array<int64_t, 4>& phases);
    int64_t bytes() const { return shared_bytes + copies * copy_bytes; }

    std::array<int64_t, 4> sizes;
    std::array<bool, 4> is_copied{true, true, true, true};
    std::array<int64_t, 4> offsets{};  // Of the copy that lies first.
    int64_t guard_bytes = 0;
    int64_t shared_bytes = 0;
    int64_t copy_bytes = 0;
    int64_t copies = 1;
  };
  struct Extent {
    int64_t begin;
    int64_t end;
  };

  void lay_out(const Layout& layout);
  std::vector<Extent> extents_in_use(int64_t end) const;
  void check_padding_of_c(int64_t copy) const;

  Problem problem_;
  Layout layout_;
  Buffer memory_;
  std::vector<std::byte*> bases_;  // To which the offsets of a copy's own operands are added.
  std::vector<Operands> copies_;
};

}  // namespace kb
