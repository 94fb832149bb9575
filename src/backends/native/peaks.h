#pragma once

#include <vector>

#include "gemm/families.h"
#include "machine/peaks.h"

namespace kb::native {

// Takes about half a second. Disturbances only ever slow a loop down, so each rate is the best
// of many short tries, which are spread over the whole of that time.
Peaks measure_peaks(const std::vector<gemm::Kernels>& kernels, int threads);

}  // namespace kb::native
