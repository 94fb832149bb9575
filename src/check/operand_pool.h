#pragma once

#include <array>
#include <span>
#include <vector>

#include "check/arena.h"
#include "check/test_data.h"

namespace kb {

// A problem's operands in memory, each between two guard zones. There is one copy or, for a cold
// run, as many as it takes to push each out of the cache before it is used again.
class OperandPool {
 public:
  // `cache_bytes` is the cache to defeat: 0 for a hot run.
  OperandPool(const Problem& problem, const TestData& data, int64_t cache_bytes);

  static int64_t bytes_needed(const Problem& problem, int64_t cache_bytes);

  std::span<const Operands> copies() const { return copies_; }
  void poison_first_copy();

  // These throw WrongResult.
  double check_outputs(int64_t calls) const;  // Of the copies that so many calls have reached.
  void check_nothing_else_changed() const;

 private:
  struct Region {
    const char* name;
    int64_t offset;
    int64_t bytes;
  };
  struct Layout {
    Layout(const Problem& problem, int64_t cache_bytes);
    int64_t copies;
    int64_t guard_bytes;
    int64_t copy_bytes = 0;
    std::array<Region, 4> regions;  // A, B, bias, C
  };

  const TestData& data_;
  Layout layout_;
  Arena arena_;
  std::vector<std::byte*> bases_;
  std::vector<Operands> copies_;
};

}  // namespace kb
