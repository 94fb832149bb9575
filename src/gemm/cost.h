#pragma once

#include "gemm/plan.h"
#include "gemm/rates.h"

namespace kb::gemm {

// Of one call. The constants, here and in each route, count operations of the kernels and their
// loops, and were fitted to timings of random problems; docs/kernels.md says how.
double estimate_cycles(const Plan& plan, const CostModel& model);

}  // namespace kb::gemm
