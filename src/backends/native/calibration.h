#pragma once

#include "gemm/rates.h"
#include "machine/peaks.h"

namespace kb::native {

// Measures the cost model's rates for every family that this CPU can run, in about two seconds.
// The bandwidths come from the peaks of one thread and of all `threads`.
gemm::CostModel calibrate(const Peaks& one_thread, const Peaks& all_threads, int threads);

}  // namespace kb::native
