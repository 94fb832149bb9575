#pragma once

#include "gemm/epilogue/functions.h"
#include "gemm/kernels/narrow.h"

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

template <int First>
struct RotateFrom {
  static constexpr int at(int i, int count) { return (First + i) % count; }
};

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
  // With one multiplication for each line, the loads run far enough ahead by themselves.
  static constexpr bool kPrefetches = Vectors * kStepsPerLine > 1;

  static constexpr bool kPairs = requires { Isa::narrow_two_bf16; };

  static KB_INLINE void step(Sums& sums, const char* a, const RowOffsets& rows, const char* b) {
    V columns[Vectors];
    KB_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load<V>(b + v * kBytes);
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      V row = F::template repeated<Spread>(rows.of(a, r));
      if constexpr (Math::kOffset && Spread > 1) row = make_unsigned(row);
      KB_UNROLL for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = Math::multiply_add(sums[r][v], row, columns[v]);
      }
    }
  }

  // Runs along K in up to three stretches: the early steps, the late ones and the tail.
  static KB_INLINE void accumulate(Sums& sums, Strips& strips, const char* a, const char* b,
                                   const char*& ahead, const V* tail) {
    KB_UNROLL for (int v = 0; v < Vectors; ++v) {
      const V start = Math::kOffset ? load<V>(b + v * kBytes) : V{};
      KB_UNROLL for (int r = 0; r < Height; ++r) sums[r][v] = start;
    }
    if (Math::kOffset) b += Vectors * kBytes;
    const int64_t a_step = Spread == 1 ? strips.a_step : kStepBytes;
    const int64_t b_step = Spread == 1 ? strips.b_step : Vectors * kBytes;
    RowOffsets rows(strips.a.stride);
    const auto run = [&](int64_t count) __attribute__((always_inline)) {
      _Pragma("GCC unroll 1") for (; count > 0; --count) {
        step(sums, a, rows, b);
        a += a_step;
        keep_in_register(a);
        b += b_step;
      }
    };
    int64_t steps = strips.steps - strips.late_steps;
    for (int stretch = 0;; ++stretch) {
      for (; kPrefetches && strips.prefetches && steps > 0; steps -= kStepsPerLine) {
        KB_UNROLL for (int r = 0; r < Height; ++r) {
          prefetch(Spread > 1 ? rows.of(ahead, r) : ahead + r * strips.ahead.stride);
        }
        ahead += strips.ahead_step;
        keep_in_register(ahead);
        if constexpr (Spread == 1) advance(strips.next_b);
        if (steps < kStepsPerLine) break;
        run(kStepsPerLine);
      }
      run(steps);
      if (__builtin_expect(stretch == 0 && strips.late_steps > 0, 0)) {
        ahead += strips.jump;
        steps = strips.late_steps;
      } else if (__builtin_expect(Spread > 1 && stretch < 2 && strips.tail_bytes > 0, 0)) {
        a = reinterpret_cast<const char*>(tail);
        rows = RowOffsets(kBytes);
        steps = 1;
        stretch = 2;
      } else {
        break;
      }
    }
  }

  // Leaves each row's results at the start of that row's sums.
  template <int... Row>
  static KB_INLINE void fold_rows(Sums& sums, std::integer_sequence<int, Row...>) {
    constexpr int kPadded = Vectors == 3 ? 4 : Vectors;
    constexpr int kLanes = Math::kLanes;
    constexpr int kColumns = kPadded * kLanes / Spread;
    V all[Height * kPadded];
    KB_UNROLL for (int i = 0; i < Height * kPadded; ++i) {
      all[i] = sums[i / kPadded][least(i % kPadded, Vectors - 1)];
    }
    fold<Spread, Height * kPadded>(all);
    KB_UNROLL for (int v = 0; v < kOutVectors; ++v) {
      ((sums[Row][v] = shuffle<Math::kWordBytes, RotateFrom<Row * kColumns>>(
            all[Row * kColumns / kLanes + v], V{})),
       ...);
    }
  }

  template <Element Result>
  static KB_INLINE void store_results(Sums& sums, const Strips& strips, int64_t strip,
                                      int64_t panel) {
    constexpr int64_t kVectorBytes = Math::kLanes * bytes_of(Result);
    const int64_t last_bytes = strips.last_lanes * bytes_of(Result);
    const int64_t stride = strips.out.stride;
    char* to = strips.out.data + strip * strips.out.next + panel * kOutVectors * kVectorBytes;
    KB_UNROLL for (int r = 0; r < Height; ++r, to += stride) {
      KB_UNROLL for (int v = 0; v < kOutVectors; ++v) {
        if constexpr (Spread == Math::kLanes && Vectors == 1) {
          store(to, sums[r][0][0]);
        } else if constexpr (kPairs && Result == Element::bf16) {
          if (v % 2 == 1) continue;
          const auto pair = Isa::narrow_two_bf16(sums[r][v], sums[r][least(v + 1, Vectors - 1)]);
          const int64_t left = (Vectors - 1 - v) * kVectorBytes + last_bytes;
          v + 2 < Vectors ? store(to + v * kVectorBytes, pair)
                          : Isa::store_part(to + v * kVectorBytes, pair, left);
        } else if (Spread > 1 || v + 1 < Vectors) {
          store(to + v * kVectorBytes, narrow<Isa, Result>(sums[r][v]));
        } else {
          Isa::store_part(to + v * kVectorBytes, narrow<Isa, Result>(sums[r][v]), last_bytes);
        }
      }
    }
  }

  static KB_INLINE void apply_bias_and_relu(Sums& sums, const Strips& strips, int64_t panel) {
    if (strips.bias != nullptr) {
      KB_UNROLL for (int v = 0; v < Vectors; ++v) {
        const int64_t bytes = v + 1 < Vectors ? kBytes : strips.last_lanes * Math::kWordBytes;
        const V bias =
            Isa::template load_part<V>(strips.bias + (panel * Vectors + v) * kBytes, bytes);
        KB_UNROLL for (int r = 0; r < Height; ++r) sums[r][v] += bias;
      }
    }
    if (strips.relu) {
      using Signed = Vector<typename Math::SignedSum, kBytes>;
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        KB_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = (V)lanes::relu((Signed)sums[r][v]);
      }
    }
  }

  static KB_INLINE void finish(Sums& sums, const Strips& strips, int64_t strip, int64_t panel) {
    if constexpr (Spread > 1) fold_rows(sums, std::make_integer_sequence<int, Height>());
    if (const auto earlier = strips.earlier; earlier.data != nullptr) {
      const char* from = earlier.data + strip * earlier.next + panel * kOutVectors * kBytes;
      KB_UNROLL for (int r = 0; r < Height; ++r, from += earlier.stride) {
        KB_UNROLL for (int v = 0; v < kOutVectors; ++v) sums[r][v] += load<V>(from + v * kBytes);
      }
    }
    if constexpr (Spread == 1) {
      apply_bias_and_relu(sums, strips, panel);
      with_result_type<Math>(
          strips.result, [&](auto type) __attribute__((always_inline)) {
            store_results<decltype(type)::value>(sums, strips, strip, panel);
          });
    } else {
      store_results<Math::kWordBytes == 8 ? Element::f64 : Element::f32>(sums, strips, strip,
                                                                         panel);
    }
  }

  static KB_INLINE void prefetch_sums(const Strips& strips, int64_t strip, int64_t panel) {
    const auto fetch = [&](auto rows, int64_t panel_bytes) __attribute__((always_inline)) {
      const char* row = rows.data + strip * rows.next + panel * panel_bytes;
      for (int r = 0; r < Height; ++r, row += rows.stride) {
        for (int64_t at = 0; at < panel_bytes; at += kCacheLine) prefetch(row + at);
      }
    };
    if (strips.earlier.data != nullptr) fetch(strips.earlier, Vectors * kBytes);
    if (strips.earlier.data != strips.out.data) {
      fetch(strips.out, Vectors * Math::kLanes * bytes_of(strips.result));
    }
  }

  static void multiply(Strips& strips) {
    for (int64_t strip = 0; strip < strips.count; ++strip) {
      const char* a = strips.a.data + strip * strips.a.next;
      const char* ahead = strips.ahead.data + strip * strips.ahead.next;
      // The last, partial step runs on a padded copy: what follows a row may be NaN, or unmapped.
      V tail[Height];
      for (int r = 0; Spread > 1 && strips.tail_bytes > 0 && r < Height; ++r) {
        const char* from = a + r * strips.a.stride + strips.steps * kStepBytes;
        tail[r] = Isa::template load_part<V>(from, strips.tail_bytes);
      }
      for (int64_t panel = 0; panel < strips.panels; ++panel) {
        if (Spread == 1 && strips.far_sums) prefetch_sums(strips, strip, panel);
        Sums sums;
        accumulate(sums, strips, a, strips.b + panel * strips.next_panel, ahead, tail);
        finish(sums, strips, strip, panel);
      }
    }
  }
};

}  // namespace
}  // namespace kb::native
