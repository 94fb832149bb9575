#pragma once

#include "gemm/engine/plan.h"

namespace kb::native {

// Cuts the plan's share into tasks and blocks that suit the caches.
void fit_to_caches(Plan& plan, const CostModel& model);

// Cuts its tasks further where that costs little, so that a quick core can take over from a slow
// one. Needs the plan's cycles.
void subdivide(Plan& plan);

}  // namespace kb::native
