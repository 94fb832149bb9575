#pragma once

#include "gemm/kernels/vectors.h"

namespace kb::gemm {
namespace {

// Partial vectors for instruction sets without byte masks.
struct Unmasked {
  static constexpr bool kMasks = false;
  // Up to 31 bytes, in at most two overlapping moves.
  static KB_INLINE void copy_few(char* to, const char* from, int64_t bytes) {
    const auto in_two = [&](auto unit) __attribute__((always_inline)) {
      using Unit = decltype(unit);
      store(to, load<Unit>(from));
      const int64_t last = bytes - int64_t{sizeof(Unit)};
      store(to + last, load<Unit>(from + last));
    };
    if (bytes >= 16) return in_two(Vector<char, 16>{});
    if (bytes >= 8) return in_two(uint64_t{});
    if (bytes >= 4) return in_two(uint32_t{});
    if (bytes >= 2) return in_two(uint16_t{});
    if (bytes == 1) *to = *from;
  }

  template <class V>
  __attribute__((noinline)) static V load_few(const char* from, int64_t bytes) {
    char padded[32] = {};
    copy_few(padded, from, bytes);
    return load<V>(padded);
  }

  template <class V>
  __attribute__((noinline)) static void store_few(char* to, V value, int64_t bytes) {
    char padded[32] = {};
    store(padded, value);
    copy_few(to, padded, bytes);
  }

  template <class V>
  static KB_INLINE V load_part(const char* from, int64_t bytes) {
    return bytes == sizeof(V) ? load<V>(from) : load_few<V>(from, bytes);
  }

  template <class V>
  static KB_INLINE void store_part(char* to, V value, int64_t bytes) {
    __builtin_expect(bytes == sizeof(V), 1) ? store(to, value) : store_few(to, value, bytes);
  }
};

}  // namespace
}  // namespace kb::gemm
