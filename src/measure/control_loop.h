#pragma once

#include <cstdint>

namespace kb {

inline constexpr int64_t kControlBlock = 2048;  // Values.
inline constexpr int kControlRows = 6;

// The inner loop of a GEMM. It reads `count` values, a multiple of kControlBlock, and multiplies
// each by `multiplies` of the kControlBlock `factors`: 1, 2, 4, or a multiple of kControlRows.
float control_loop(const float* values, int64_t count, const float* factors, int multiplies);

}  // namespace kb
