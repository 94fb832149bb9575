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

  std::span<std::byte> guard(Side side) const {
    return {bytes.data() + (side == Side::before ? -guard_bytes : std::ssize(bytes)),
            static_cast<size_t>(guard_bytes)};
  }
  // From the operand's end to the end of its last cache line.
  std::span<std::byte> rest_of_line() const;
};

// A problem's operands in memory. There is one copy or, for a cold run, as many as it takes to
// push each out of the cache before it is used again. The guard zones of the inputs hold NaN.
class OperandPool {
 public:
  static constexpr int64_t kCacheLine = 64;
  enum Operand { kA, kB, kBias, kC };
  static constexpr Operand kInputs[] = {kA, kB, kBias};

  // `cache_bytes` is the cache to defeat: 0 for a hot run.
  OperandPool(const Problem& problem, int64_t cache_bytes);

  static int64_t bytes_needed(const Problem& problem, int64_t cache_bytes);

  std::span<const Operands> copies() const { return copies_; }
  Region region(Operand operand, size_t copy = 0) const;

  void keep_first_copy();
  // Lays out one copy, to be filled, with wide guard zones. The first or last cache line of each
  // input is `gap` bytes from a page boundary.
  void move_to_page_boundaries(Region::Side side, int64_t gap);
  // Writes the inputs and the guard zones, and poisons C.
  void fill(const TestData& data);

  // These throw WrongResult.
  void check_guards() const;
  void check_inputs(const TestData& data) const;

 private:
  struct Layout {
    Layout(const Problem& problem, int64_t cache_bytes);
    Layout(const Problem& problem, Region::Side side, int64_t gap);
    void place(int64_t alignment, const std::array<int64_t, 4>& phases);

    std::array<int64_t, 4> sizes;
    std::array<int64_t, 4> offsets{};
    int64_t guard_bytes = 0;
    int64_t copy_bytes = 0;
    int64_t copies = 1;
  };

  void lay_out(const Layout& layout);

  Problem problem_;
  Layout layout_;
  Buffer memory_;
  std::vector<std::byte*> bases_;
  std::vector<Operands> copies_;
};

}  // namespace kb
