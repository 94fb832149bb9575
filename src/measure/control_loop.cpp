// Frozen: this file's hash is part of every control's name, so after any edit, even to a comment,
// `diff` can no longer cancel drift against results stored before it.
#include "measure/control_loop.h"

namespace kb {
namespace {

template <class Vector>
[[gnu::always_inline]] inline float sum_of_products(const float* values, int64_t count,
                                                    int multiplies) {
  constexpr int kChains = 12;  // Enough to keep every multiply-add unit busy.
  constexpr int kAhead = 4096 / sizeof(Vector);
  const auto* vector = reinterpret_cast<const Vector*>(values);
  const auto* const end = reinterpret_cast<const Vector*>(values + count);
  Vector sums[kChains] = {};
  for (; vector != end; vector += kChains) {
#pragma GCC unroll 12
    for (int i = 0; i < kChains; i += 64 / sizeof(Vector)) __builtin_prefetch(vector + kAhead + i);
    Vector factor = vector[0];
    for (int repeat = 0; repeat < multiplies; ++repeat) {
#pragma GCC unroll 12
      for (int i = 0; i < kChains; ++i) sums[i] += vector[i] * factor;
      factor = -factor;
    }
  }
#pragma GCC unroll 12
  for (int i = 1; i < kChains; ++i) sums[0] += sums[i];
  return sums[0][0];
}

using Floats4 [[gnu::vector_size(16)]] = float;

#if defined(__x86_64__)
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

[[gnu::target("avx2,fma")]] float with_avx2(const float* values, int64_t count, int multiplies) {
  return sum_of_products<Floats8>(values, count, multiplies);
}

[[gnu::target("avx512f")]] float with_avx512(const float* values, int64_t count, int multiplies) {
  return sum_of_products<Floats16>(values, count, multiplies);
}
#endif

}  // namespace

float control_loop(const float* values, int64_t count, int multiplies_per_load) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return with_avx512(values, count, multiplies_per_load);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return with_avx2(values, count, multiplies_per_load);
  }
#endif
  return sum_of_products<Floats4>(values, count, multiplies_per_load);
}

}  // namespace kb
