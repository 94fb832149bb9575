#pragma once

#include <vector>

#include "gemm/plan.h"
#include "gemm/rates.h"

namespace kb::gemm {

// Each kernel that can do `product`, divided in each way that is worth estimating.
std::vector<Plan> all_plans(const Product& product, const std::vector<Kernels>& kernels,
                            int max_threads, const CostModel& model);

// The quickest of all_plans() for each kernel, the quickest kernel first.
std::vector<Plan> candidates(const Product& product, const std::vector<Kernels>& kernels,
                             int max_threads, const CostModel& model);

}  // namespace kb::gemm
