#pragma once

#include <algorithm>
#include <cmath>

#include "problems/problem.h"

namespace kb {

// GemmFacts::error_scale for a GPU's matrix units. The checker allows 2^-20 sum|a||b|, about
// 2^-22 K on its operands, which is ample while rounding errors cancel.
//
// Tensor cores cut the accumulator x towards zero, so theirs add up instead: at worst 2^-23 |x| in
// each of K / 4 steps, where x stays under 1.7 sqrt(K), five deviations, and averages less than two
// thirds of that. This is sqrt(K) / 7 times the allowance.
//
// TF32 also cuts each operand by up to 2^-10: at worst 2^-9 sum|a||b|, and 2^-9 * 2 sqrt(K) once K
// is large enough for the signs to mix.
//
// In fp8, Hopper's are reported to accumulate 128 products at a time in about 14 bits. Such an
// accumulator averages 3, so each product may lose 3 * 2^-13, which is 1536 times its allowance.
// Their signs are mixed, and a third of that is allowed.
inline double tensor_core_error_scale(const Problem& problem, bool tf32 = false) {
  if (is_fp8(problem.dtype())) return 0x1p9;
  if (size_of(problem.dtype()) != 2 && !tf32) return 1;
  const double root = std::sqrt(static_cast<double>(problem.k));
  return 1 + root / 7 + (tf32 ? std::min(0x1p11, 0x1p14 / root) : 0);
}

}  // namespace kb
