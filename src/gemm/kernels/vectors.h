#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "gemm/kernels/interface.h"

// Everything in kernels/ is compiled once per instruction set, so it must have internal linkage:
// otherwise the linker could keep an AVX-512 copy for a caller that runs on any CPU.
#define KB_INLINE __attribute__((always_inline)) inline
#define KB_UNROLL _Pragma("GCC unroll 32")

namespace kb::gemm {
namespace {

template <class T, int Bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));
};
template <class T, int Bytes>
using Vector = typename VectorOf<T, Bytes>::Type;

template <int Bytes>
using Unsigned = std::conditional_t<
    Bytes == 1, uint8_t,
    std::conditional_t<Bytes == 2, uint16_t, std::conditional_t<Bytes == 4, uint32_t, uint64_t>>>;

constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

template <class V>
KB_INLINE V load(const char* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
KB_INLINE void store(char* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// Stops the compiler from deriving other induction variables from `value`, or it from them.
template <class T>
KB_INLINE void keep_in_register(T& value) {
  asm("" : "+r"(value));
}

// Where each row of a strip lies, from its first. With the odd multiples kept in registers, every
// row is one addressing mode away; left alone, the compiler recomputes them at every step.
template <int Height>
class RowOffsets {
 public:
  KB_INLINE explicit RowOffsets(int64_t stride)
      : one_(stride), three_(3 * stride), five_(5 * stride) {
    if constexpr (Height > 3) keep_in_register(three_);
    if constexpr (Height > 5) keep_in_register(five_);
  }

  KB_INLINE const char* of(const char* first, int row) const {
    KB_UNROLL for (; row >= 6; row -= 6) {
      first += 2 * three_;
      keep_in_register(first);
    }
    return first + (row == 3 ? three_ : row == 5 ? five_ : row * one_);
  }

 private:
  int64_t one_;
  int64_t three_;
  int64_t five_;
};

// Into the first-level cache, even for data that is not needed soon: on Zen, prefetching into the
// second is slower than not prefetching at all.
KB_INLINE void prefetch(const char* address) { __builtin_prefetch(address, 0, 3); }

}  // namespace
}  // namespace kb::gemm
