#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace kb {

struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(int64_t wanted) : bytes(wanted) {}
  int64_t bytes;
};

// Zeroed memory between two pages that cannot be read or written. All but small buffers lie on huge
// pages, where the system grants them: they then cover the sets of a cache evenly, which scattered
// small pages do not.
class Buffer {
 public:
  static constexpr int64_t kHugePage = 2 << 20;

  Buffer() = default;
  explicit Buffer(int64_t bytes);  // Throws OutOfMemory. Pages come when they are first written,
  static Buffer touched(int64_t bytes);  // or at once, so that no timed call waits for them.

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(void* mapping) const;
  };
  std::unique_ptr<void, Unmap> mapping_;
  void* data_ = nullptr;
};

}  // namespace kb
