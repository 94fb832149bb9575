#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "gemm/kernels/interface.h"

// Everything in kernels/ is compiled once per instruction set, so it must have internal linkage:
// otherwise the linker could keep an AVX-512 copy for a caller that runs on any CPU.
#define KB_INLINE __attribute__((always_inline)) inline
#define KB_UNROLL _Pragma("GCC unroll 32")

namespace kb::native {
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
class RowOffsets {
 public:
  KB_INLINE explicit RowOffsets(int64_t stride) : odd_{stride, 3 * stride, 5 * stride} {
    keep_in_register(odd_[1]);
    keep_in_register(odd_[2]);
  }

  KB_INLINE const char* of(const char* first, int row) const {
    return first + (row % 2 == 1 ? odd_[row / 2] : row * odd_[0]);
  }

 private:
  int64_t odd_[kTileRows / 2];
};

// Into the first-level cache, even for data that is not needed soon: on Zen, prefetching into the
// second is slower than not prefetching at all.
KB_INLINE void prefetch(const char* address) { __builtin_prefetch(address, 0, 3); }

KB_INLINE void advance(Lookahead& ahead) {
  if (ahead.runs <= 0) return;
  const int64_t end = least(ahead.offset + ahead.burst_bytes, ahead.run_bytes);
  for (; ahead.offset < end; ahead.offset += kCacheLine) prefetch(ahead.run + ahead.offset);
  if (end == ahead.run_bytes) {
    ahead.run += ahead.stride;
    ahead.offset = 0;
    --ahead.runs;
  }
}

// Element i of the result is element Order::at(i, count) of `a` followed by `b`.
template <int ElementBytes, class Order, class V, int... I>
KB_INLINE V shuffle(V a, V b, std::integer_sequence<int, I...>) {
  using T = Unsigned<ElementBytes>;
  using U = Vector<T, sizeof(V)>;
#ifdef __clang__
  return (V)__builtin_shufflevector((U)a, (U)b, Order::at(I, sizeof...(I))...);
#else
  return (V)__builtin_shuffle((U)a, (U)b, U{T(Order::at(I, sizeof...(I)))...});
#endif
}

template <int ElementBytes, class Order, class V>
KB_INLINE V shuffle(V a, V b) {
  return shuffle<ElementBytes, Order>(a, b,
                                      std::make_integer_sequence<int, sizeof(V) / ElementBytes>());
}

template <int Group, int Parity>
struct AlternateGroups {
  static constexpr int at(int i, int /*count*/) {
    return (i / Group * 2 + Parity) * Group + i % Group;
  }
};

// The even or the odd units of `a`, then those of `b`.
template <int UnitBytes, int Parity, class V>
KB_INLINE V alternate(V a, V b) {
  constexpr int kElement = least(UnitBytes, 8);
  return shuffle<kElement, AlternateGroups<UnitBytes / kElement, Parity>>(a, b);
}

template <int PerSegment, int Half>
struct ZipInSegments {
  static constexpr int at(int i, int count) {
    return i / PerSegment * PerSegment + Half * PerSegment / 2 + i % PerSegment / 2 + i % 2 * count;
  }
};

// Interleaves the elements of N vectors, within each 16-byte segment, where shuffles are cheapest.
template <int ElementBytes, int N, class V>
KB_INLINE void weave(V* v) {
  KB_UNROLL for (int round = 1; round < N; round *= 2) {
    V woven[N];
    KB_UNROLL for (int i = 0; i < N / 2; ++i) {
      woven[2 * i] = shuffle<ElementBytes, ZipInSegments<16 / ElementBytes, 0>>(v[i], v[i + N / 2]);
      woven[2 * i + 1] =
          shuffle<ElementBytes, ZipInSegments<16 / ElementBytes, 1>>(v[i], v[i + N / 2]);
    }
    KB_UNROLL for (int i = 0; i < N; ++i) v[i] = woven[i];
  }
}

template <int N>
struct DealToSegments {
  static constexpr int at(int i, int count) { return i % N * (count / N) + i / N; }
};

// Interleaves the elements of N whole vectors.
template <int ElementBytes, int N, class V>
KB_INLINE void interleave(V* v) {
  if constexpr (N > 1) {
    KB_UNROLL for (int i = 0; i < N; ++i) v[i] = shuffle<16 / N, DealToSegments<N>>(v[i], v[i]);
    weave<ElementBytes, N>(v);
  }
}

// Transposes the square of units in v[0], v[Step], v[2 * Step]...
template <int UnitBytes, int Step = 1, class V>
KB_INLINE void transpose(V* v) {
  constexpr int kCount = sizeof(V) / UnitBytes;
  if constexpr (UnitBytes < 16) {
    constexpr int kPerSegment = 16 / UnitBytes;
    KB_UNROLL for (int i = 0; i < kCount; i += kPerSegment) weave<UnitBytes, kPerSegment>(v + i);
    KB_UNROLL for (int i = 0; i < kPerSegment; ++i) transpose<16, kPerSegment>(v + i);
  } else if constexpr (kCount > 1) {
    KB_UNROLL for (int round = 1; round < kCount; round *= 2) {
      V dealt[kCount];
      KB_UNROLL for (int i = 0; i < kCount / 2; ++i) {
        dealt[i] = alternate<UnitBytes, 0>(v[2 * i * Step], v[(2 * i + 1) * Step]);
        dealt[i + kCount / 2] = alternate<UnitBytes, 1>(v[2 * i * Step], v[(2 * i + 1) * Step]);
      }
      KB_UNROLL for (int i = 0; i < kCount; ++i) v[i * Step] = dealt[i];
    }
  }
}

}  // namespace
}  // namespace kb::native
