#pragma once

#include <cstdint>

namespace kb {

// Internal linkage, as the native kernels compile these once for each instruction set.
static constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
static constexpr int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

}  // namespace kb
