#pragma once

#include "gemm/kernels/formats.h"

namespace kb::native {
namespace {

// Interleaving the k of a word yields that many vectors at once.
template <class F>
constexpr int kAxpyVectors =
    F::Math::kWordDepth > F::Isa::kTileVectors ? F::Math::kWordDepth : F::Isa::kTileVectors;

// The micro-kernel for few rows of A and a B whose rows lie along N. It reads B where it is, a few
// rows at a time from left to right, and keeps the sums in cache.
template <class F, int Height>
void multiply_axpy(const AxpyStrip& strip) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int kVectors = kAxpyVectors<F>;
  constexpr int kDepth = Math::kWordDepth;
  constexpr int64_t kBytes = sizeof(V);
  constexpr int64_t kPanelBytes = kVectors * Math::kLanes * F::kElementBytes;
  // With so little work for each line, the loads run far enough ahead by themselves.
  constexpr bool kPrefetches = Height > 1 || F::kElementBytes < 4;
  const RowOffsets a_rows(strip.a_stride);
  const RowOffsets b_rows(strip.b_stride);
  const auto word_of = [&](const char* a, int row) __attribute__((always_inline)) {
    return Words<Math>::template repeated<1>(a_rows.of(a, row));
  };

  // Here B is the operand that is made unsigned, so the excess follows from the rows of A.
  if constexpr (Math::kOffset) {
    V excess[Height] = {};
    for (int64_t step = 0; step < strip.corrected_steps; ++step) {
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        const V row = word_of(strip.a + step * strip.a_step, r);
        excess[r] = Math::multiply_add(excess[r], make_unsigned(V{}), row);
      }
    }
    for (int64_t v = 0; strip.corrected_steps > 0 && v < strip.panels * kVectors; ++v) {
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        char* sums = strip.sums.data + r * strip.sums.stride + v * kBytes;
        store(sums, load<V>(sums) - excess[r]);
      }
    }
  }

  const int64_t a_step = strip.spacing * strip.a_step;
  const int64_t b_step = strip.spacing * kDepth * strip.b_stride;
  for (int64_t sweep = 0, panel = 0; sweep < strip.spacing;) {
    V sums[Height][kVectors];
    const auto each_sum = [&](auto visit) __attribute__((always_inline)) {
      char* row = strip.sums.data + panel * kVectors * kBytes;
      const int64_t stride = strip.sums.stride;
      KB_UNROLL for (int r = 0; r < Height; ++r, row += stride) {
        keep_in_register(row);
        KB_UNROLL for (int v = 0; v < kVectors; ++v) visit(sums[r][v], row + v * kBytes);
      }
    };
    each_sum([](V & sum, const char* place)
                 __attribute__((always_inline)) { sum = load<V>(place); });
    const char* a = strip.a + sweep * strip.a_step;
    const char* const a_end = a + strip.steps * a_step;
    const char* b = strip.b + sweep * kDepth * strip.b_stride + panel * kPanelBytes;
    const char* ahead = strip.ahead + sweep * kDepth * strip.b_stride + panel * strip.ahead_step;
    do {
      KB_UNROLL for (int k = 0; k < (kPrefetches ? kDepth : 0); ++k) {
        KB_UNROLL for (int at = 0; at < kPanelBytes; at += kCacheLine) {
          prefetch(b_rows.of(ahead, k) + at);
        }
      }
      V columns[kVectors];
      KB_UNROLL for (int v = 0; v < kVectors; v += kDepth) {
        KB_UNROLL for (int k = 0; k < kDepth; ++k) {
          columns[v + k] = F::words(b_rows.of(b, k) + v / kDepth * F::kStoredVectorBytes);
          if constexpr (Math::kOffset) columns[v + k] = make_unsigned(columns[v + k]);
        }
        interleave<Math::kWordBytes / kDepth, kDepth>(columns + v);
      }
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        const V row = word_of(a, r);
        KB_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = Math::multiply_add(sums[r][v], columns[v], row);
        }
      }
      a += a_step;
      b += b_step;
      keep_in_register(a);
      keep_in_register(b);
      if constexpr (kPrefetches) {
        ahead += b_step;
        keep_in_register(ahead);
      }
    } while (a != a_end);
    each_sum([](V sum, char* place) __attribute__((always_inline)) { store(place, sum); });
    if (++panel == strip.panels) {
      panel = 0;
      ++sweep;
    }
  }
}

}  // namespace
}  // namespace kb::native
