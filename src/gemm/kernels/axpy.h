#pragma once

#include "gemm/kernels/shuffles.h"
#include "gemm/kernels/sources.h"

namespace kb::gemm {
namespace {

// Interleaving the k of a word yields that many vectors at once.
template <class F>
constexpr int kAxpyVectors =
    F::Math::kWordDepth > F::Isa::kTileVectors ? F::Math::kWordDepth : F::Isa::kTileVectors;

// The micro-kernel for few rows of A and a B whose rows lie along N. It reads B where it is, a few
// rows at a time from left to right, and keeps the accumulators in cache.
template <class F, int Height>
void multiply_axpy(const AxpyCall& call) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int kVectors = kAxpyVectors<F>;
  constexpr int kDepth = Math::kWordDepth;
  constexpr int64_t kBytes = sizeof(V);
  constexpr int64_t kPanelBytes = kVectors * Math::kLanes * F::kElementBytes;
  // With so little work for each line, the loads run far enough ahead by themselves.
  constexpr bool kPrefetches = Height > 1 || F::kElementBytes < 4;
  const F source(call.stored);
  const uint32_t offset = call.offset;
  const RowOffsets<Height> a_rows(call.a_stride);
  const RowOffsets<kDepth> b_rows(call.b_stride);
  const auto word_of = [&](const char* a, int row) __attribute__((always_inline)) {
    return Words<Math>().template repeated<1>(a_rows.of(a, row));
  };

  // Here B is the operand with the offset, so the excess follows from the rows of A.
  if constexpr (kHasOffset<Math>) {
    Excess<Math> excess[Height];
    for (int64_t step = 0; step < call.corrected_steps; ++step) {
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        excess[r].count(word_of(call.a + step * call.a_step, r), offset);
      }
    }
    for (int64_t v = 0; call.corrected_steps > 0 && v < call.panels * kVectors; ++v) {
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        char* acc = call.accumulators.data + r * call.accumulators.stride + v * kBytes;
        store(acc, load<V>(acc) - excess[r].total);
      }
    }
  }

  const int64_t a_step = call.spacing * call.a_step;
  const int64_t b_step = call.spacing * kDepth * call.b_stride;
  for (int64_t pass = 0, panel = 0; pass < call.spacing;) {
    V acc[Height][kVectors];
    const auto each_accumulator = [&](auto visit) __attribute__((always_inline)) {
      char* row = call.accumulators.data + panel * kVectors * kBytes;
      const int64_t stride = call.accumulators.stride;
      KB_UNROLL for (int r = 0; r < Height; ++r, row += stride) {
        keep_in_register(row);
        KB_UNROLL for (int v = 0; v < kVectors; ++v) visit(acc[r][v], row + v * kBytes);
      }
    };
    each_accumulator([](V & value, const char* place)
                         __attribute__((always_inline)) { value = load<V>(place); });
    const char* a = call.a + pass * call.a_step;
    const char* const a_end = a + call.steps * a_step;
    const char* b = call.b + pass * kDepth * call.b_stride + panel * kPanelBytes;
    const char* ahead = call.ahead + pass * kDepth * call.b_stride + panel * call.ahead_step;
    do {
      KB_UNROLL for (int k = 0; k < (kPrefetches ? kDepth : 0); ++k) {
        KB_UNROLL for (int at = 0; at < kPanelBytes; at += kCacheLine) {
          prefetch(b_rows.of(ahead, k) + at);
        }
      }
      V columns[kVectors];
      KB_UNROLL for (int v = 0; v < kVectors; v += kDepth) {
        KB_UNROLL for (int k = 0; k < kDepth; ++k) {
          columns[v + k] = source.words(b_rows.of(b, k) + v / kDepth * F::kStoredVectorBytes);
          columns[v + k] = with_offset<Math>(columns[v + k], offset);
        }
        interleave<Math::kWordBytes / kDepth, kDepth>(columns + v);
      }
      // Or GCC may load them again for each row.
      KB_UNROLL for (int v = 0; v < (Height > 1 ? kVectors : 0); ++v) F::Isa::conceal(columns[v]);
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        const V row = word_of(a, r);
        KB_UNROLL for (int v = 0; v < kVectors; ++v) {
          acc[r][v] = Math::multiply_add(acc[r][v], columns[v], row);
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
    each_accumulator([](V value, char* place)
                         __attribute__((always_inline)) { store(place, value); });
    if (++panel == call.panels) {
      panel = 0;
      ++pass;
    }
  }
}

}  // namespace
}  // namespace kb::gemm
