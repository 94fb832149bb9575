#pragma once

#include <cstddef>
#include <cstdint>

namespace kb {

// Untouched memory on huge pages, between two pages that cannot be read or written. Every backend
// gets its operands from one, so that none is favoured by its allocator.
class Arena {
 public:
  explicit Arena(int64_t bytes);  // Throws Unsupported if there is no room.
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  std::byte* data() const { return data_; }

 private:
  size_t mapped_bytes_;
  void* mapping_;
  std::byte* data_;
};

}  // namespace kb
