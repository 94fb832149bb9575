#pragma once

#include "gemm/kernels/interface.h"

namespace kb::gemm {

struct EqualStrips {
  int64_t height;
  int64_t count;
};

// How to begin on `rows` rows. Low strips are slow: two of 4 rows beat one of 6 and one of 2.
inline EqualStrips next_strips(int64_t rows, const MicroKernel& kernel) {
  const auto has = [&](int64_t height) { return (kernel.heights >> height & 1) != 0; };
  const int64_t full = kernel.mr;
  const int64_t medium = full - 2;
  const bool evens_out = medium > 2 && has(medium);
  if (rows <= full && has(rows)) return {rows, 1};
  if (evens_out && rows > full && rows <= 2 * medium) return {medium, rows / medium};
  if (rows > full) {
    const int64_t rest = rows % full;
    return {full, rows / full - (evens_out && rest > 0 && rest + full <= 2 * medium ? 1 : 0)};
  }
  if (const int64_t half = (rows + 1) / 2; has(half) && has(rows - half)) return {half, 1};
  int64_t height = rows;
  while (!has(height)) --height;
  return {height, rows / height};
}

inline bool is_one_strip(int64_t rows, const MicroKernel& kernel) {
  return next_strips(rows, kernel).height == rows;
}

}  // namespace kb::gemm
