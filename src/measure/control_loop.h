#pragma once

#include <cstdint>

namespace kb {

inline constexpr int64_t kControlBlock = 3072;

// Reads `count` values, a multiple of kControlBlock, and multiplies and adds each so many times.
float control_loop(const float* values, int64_t count, int multiplies_per_load);

}  // namespace kb
