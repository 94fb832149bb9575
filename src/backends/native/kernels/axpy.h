#pragma once

#include "backends/native/kernels/formats.h"

namespace kb::native {
namespace {

// Interleaving the k of a word yields that many vectors at once.
template <class F>
constexpr int kAxpyVectors =
    F::Math::kWordDepth > F::Isa::kTileVectors ? F::Math::kWordDepth : F::Isa::kTileVectors;

// The micro-kernel for few rows of A and a B whose rows lie along N. It reads B where it is, a few
// rows at a time from left to right, and keeps the sums in cache.
template <class F, int Height>
void multiply_axpy(AxpyStrip& strip) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int kVectors = kAxpyVectors<F>;
  constexpr int kDepth = Math::kWordDepth;
  constexpr int64_t kBytes = sizeof(V);
  const int64_t a_stride = strip.a_stride;
  const int64_t b_stride = strip.b_stride;
  const auto word_of_a = [&](int row, int64_t step) __attribute__((always_inline)) {
    return Words<Math>::template repeated<1>(strip.a + row * a_stride + step * Math::kWordBytes);
  };

  // Here B is the operand that is made unsigned, so the excess follows from the rows of A.
  V excess[Height] = {};
  if constexpr (Math::kOffset) {
    for (int64_t step = 0; step < strip.steps; ++step) {
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        excess[r] = Math::multiply_add(excess[r], make_unsigned(V{}), word_of_a(r, step));
      }
    }
  }

  Lookahead next_b = strip.next_b;
  for (int64_t panel = 0; panel < strip.panels; ++panel) {
    const Rows out = {strip.sums.data + panel * kVectors * kBytes, strip.sums.stride};
    V sums[Height][kVectors];
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      KB_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = V{} - excess[r];
    }
    const char* b = strip.b + panel * kVectors * Math::kLanes * F::kElementBytes;
    int64_t step = 0;
    do {
      advance(next_b);
      V columns[kVectors];
      KB_UNROLL for (int v = 0; v < kVectors; v += kDepth) {
        KB_UNROLL for (int k = 0; k < kDepth; ++k) {
          columns[v + k] = F::words(b + k * b_stride + v / kDepth * F::kStoredVectorBytes);
          if constexpr (Math::kOffset) columns[v + k] = make_unsigned(columns[v + k]);
        }
        interleave<Math::kWordBytes / kDepth, kDepth>(columns + v);
      }
      KB_UNROLL for (int r = 0; r < Height; ++r) {
        const V row = word_of_a(r, step);
        KB_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = Math::multiply_add(sums[r][v], columns[v], row);
        }
      }
      b += kDepth * b_stride;
    } while (++step < strip.steps);
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      KB_UNROLL for (int v = 0; v < kVectors; ++v) {
        char* to = out.data + r * out.stride + v * kBytes;
        store(to, load<V>(to) + sums[r][v]);
      }
    }
  }
  strip.next_b = next_b;
}

}  // namespace
}  // namespace kb::native
