#pragma once

#include "backends/native/kernels/narrow.h"

namespace kb::native {
namespace {

// Adds up each `Spread` neighbouring lanes of `Count` vectors, into the first of those vectors.
template <int Spread, int Count, class V>
KB_INLINE void fold(V* sums) {
  if constexpr (Spread > 1) {
    constexpr int kWord = sizeof(sums[0][0]);
    KB_UNROLL for (int i = 0; i < Count; i += 2) {
      const V second = sums[i + 1 < Count ? i + 1 : i];
      sums[i / 2] = alternate<kWord, 0>(sums[i], second) + alternate<kWord, 1>(sums[i], second);
    }
    fold<Spread / 2, (Count + 1) / 2>(sums);
  }
}

// The micro-kernel of every route that packs B. A step multiplies `Spread` words from each row of
// A, repeated across a vector, by `Vectors` vectors of B. With a spread of 1 that is the usual
// outer product, and with a spread of a whole vector it is a block of dot products.
template <class F, int Spread, int Height, int Vectors>
struct Tile {
  using Math = typename F::Math;
  using Isa = typename F::Isa;
  using V = typename F::V;
  using Sums = V[Height][Vectors];
  static constexpr int64_t kBytes = sizeof(V);
  static constexpr int kStepBytes = Spread * F::kStoredWordBytes;
  static constexpr int kStepsPerLine = kCacheLine / kStepBytes;
  static constexpr int kOutVectors = divide_up(Vectors, Spread);

  static KB_INLINE void step(Sums& sums, const char* a, int64_t a_stride, const char* b) {
    V columns[Vectors];
    KB_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load<V>(b + v * kBytes);
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      V row = F::template repeated<Spread>(a + r * a_stride);
      if constexpr (Math::kOffset && Spread > 1) row = make_unsigned(row);
      KB_UNROLL for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = Math::multiply_add(sums[r][v], row, columns[v]);
      }
    }
  }

  static KB_INLINE void accumulate(Sums& sums, Strip& strip, const char* tail) {
    const char* a = strip.a;
    const char* b = strip.b;
    const char* next_a = strip.next_a;
    int64_t a_stride = strip.a_stride;
    int64_t steps = strip.steps;
    KB_UNROLL for (int v = 0; v < Vectors; ++v) {
      const V start = Math::kOffset ? load<V>(b + v * kBytes) : V{};
      KB_UNROLL for (int r = 0; r < Height; ++r) sums[r][v] = start;
    }
    if (Math::kOffset) b += Vectors * kBytes;
    for (;;) {
      while (steps > 0) {
        KB_UNROLL for (int r = 0; r < Height; ++r) prefetch_to_l2(next_a + r * strip.next_stride);
        next_a += strip.next_step;
        if constexpr (Spread == 1) advance(strip.next_b);
        int64_t now = least(steps, kStepsPerLine);
        steps -= now;
        do {
          step(sums, a, a_stride, b);
          a += kStepBytes;
          b += Vectors * kBytes;
        } while (--now > 0);
      }
      if (Spread == 1 || tail == nullptr) break;
      a = tail;
      a_stride = kBytes;
      steps = 1;
      tail = nullptr;
    }
    strip.b = b;
    strip.next_a = next_a;
  }

  template <Element Result>
  static KB_INLINE void store_results(Sums& sums, Strip& strip) {
    constexpr int64_t kVectorBytes = Math::kLanes * bytes_of(Result);
    const int64_t last_bytes = strip.last_lanes * bytes_of(Result);
    const Rows out = strip.out;
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      KB_UNROLL for (int v = 0; v < kOutVectors; ++v) {
        char* to = out.data + r * out.stride + v * kVectorBytes;
        if (Spread > 1 || v + 1 < Vectors) {
          store(to, narrow<Isa, Result>(sums[r][v]));
        } else {
          Isa::store_part(to, narrow<Isa, Result>(sums[r][v]), last_bytes);
        }
      }
    }
    strip.out.data = out.data + kOutVectors * kVectorBytes;
  }

  static void multiply(Strip& strip) {
    // The last, partial step runs on a padded copy: what follows a row may be NaN, or unmapped.
    V tail[Height];
    const bool has_tail = Spread > 1 && strip.tail_bytes > 0;
    if (has_tail) {
      for (int r = 0; r < Height; ++r) {
        const char* from = strip.a + r * strip.a_stride + strip.steps * kStepBytes;
        tail[r] = Isa::template load_part<V>(from, strip.tail_bytes);
      }
    }
    for (int64_t panel = strip.panels; panel > 0; --panel) {
      Sums sums;
      accumulate(sums, strip, has_tail ? reinterpret_cast<const char*>(tail) : nullptr);
      KB_UNROLL for (int r = 0; r < Height; ++r) fold<Spread, Vectors>(sums[r]);
      if (const Rows earlier = strip.earlier; earlier.data != nullptr) {
        KB_UNROLL for (int r = 0; r < Height; ++r) {
          KB_UNROLL for (int v = 0; v < kOutVectors; ++v) {
            sums[r][v] += load<V>(earlier.data + r * earlier.stride + v * kBytes);
          }
        }
        strip.earlier.data += kOutVectors * kBytes;
      }
      if constexpr (Spread == 1) {
        with_result_type<Math>(
            strip.result, [&](auto type) __attribute__((always_inline)) {
              store_results<decltype(type)::value>(sums, strip);
            });
      } else {
        store_results<Math::kWordBytes == 8 ? Element::f64 : Element::f32>(sums, strip);
      }
    }
  }
};

}  // namespace
}  // namespace kb::native
