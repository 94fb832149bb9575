// Frozen: this file's hash is part of every control's name, so after any edit, even to a comment,
// `diff` can no longer cancel drift against results stored before it.
#include "measure/control_loop.h"

namespace kb {
namespace {

// A real register tile on changing data, because the clock speed follows the power drawn.
template <class Vector, int kRows>
[[gnu::always_inline]] inline float tile_loop(const float* values, int64_t count,
                                              const float* factors, int passes) {
  constexpr int kColumns = sizeof(Vector) == 64 ? 4 : 2;
  constexpr int kSteps = kControlBlock * sizeof(float) / sizeof(Vector) / kColumns;
  constexpr int kAhead = 4096 / sizeof(Vector);
  Vector sums[kRows * kColumns] = {};
  for (const float* block = values; block != values + count; block += kControlBlock) {
    for (int pass = 0; pass < passes; ++pass) {
      const auto* vectors = reinterpret_cast<const Vector*>(block);
      const float* factor = factors + pass;
      for (int step = 0; step < kSteps; ++step, vectors += kColumns, factor += kRows) {
#pragma GCC unroll 4
        for (int j = 0; j < kColumns; j += 64 / sizeof(Vector))
          __builtin_prefetch(vectors + kAhead + j);
#pragma GCC unroll 24
        for (int i = 0; i < kRows * kColumns; ++i)
          sums[i] += vectors[i % kColumns] * factor[i / kColumns];
      }
    }
  }
#pragma GCC unroll 24
  for (int i = 1; i < kRows * kColumns; ++i) sums[0] += sums[i];
  return sums[0][0];
}

template <class Vector>
[[gnu::always_inline]] inline float loop_on(const float* values, int64_t count,
                                            const float* factors, int multiplies) {
  if (multiplies == 1) return tile_loop<Vector, 1>(values, count, factors, 1);
  if (multiplies == 2) return tile_loop<Vector, 2>(values, count, factors, 1);
  if (multiplies == 4) return tile_loop<Vector, 4>(values, count, factors, 1);
  return tile_loop<Vector, kControlRows>(values, count, factors, multiplies / kControlRows);
}

using Floats4 [[gnu::vector_size(16)]] = float;

#if defined(__x86_64__)
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

[[gnu::target("avx2,fma")]] float loop_on_avx2(const float* values, int64_t count,
                                               const float* factors, int multiplies) {
  return loop_on<Floats8>(values, count, factors, multiplies);
}

[[gnu::target("avx512f")]] float loop_on_avx512(const float* values, int64_t count,
                                                const float* factors, int multiplies) {
  return loop_on<Floats16>(values, count, factors, multiplies);
}
#endif

}  // namespace

float control_loop(const float* values, int64_t count, const float* factors, int multiplies) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return loop_on_avx512(values, count, factors, multiplies);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return loop_on_avx2(values, count, factors, multiplies);
  }
#endif
  return loop_on<Floats4>(values, count, factors, multiplies);
}

}  // namespace kb
