#pragma once

#include "gemm/kernels/vectors.h"

namespace kb::gemm {
namespace {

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
KB_INLINE void interleave_segments(V* v) {
  KB_UNROLL for (int round = 1; round < N; round *= 2) {
    V zipped[N];
    KB_UNROLL for (int i = 0; i < N / 2; ++i) {
      zipped[2 * i] =
          shuffle<ElementBytes, ZipInSegments<16 / ElementBytes, 0>>(v[i], v[i + N / 2]);
      zipped[2 * i + 1] =
          shuffle<ElementBytes, ZipInSegments<16 / ElementBytes, 1>>(v[i], v[i + N / 2]);
    }
    KB_UNROLL for (int i = 0; i < N; ++i) v[i] = zipped[i];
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
    interleave_segments<ElementBytes, N>(v);
  }
}

// Transposes the square of units in v[0], v[Step], v[2 * Step]...
template <int UnitBytes, int Step = 1, class V>
KB_INLINE void transpose(V* v) {
  constexpr int kCount = sizeof(V) / UnitBytes;
  if constexpr (UnitBytes < 16) {
    constexpr int kPerSegment = 16 / UnitBytes;
    KB_UNROLL for (int i = 0; i < kCount; i += kPerSegment) {
      interleave_segments<UnitBytes, kPerSegment>(v + i);
    }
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
}  // namespace kb::gemm
