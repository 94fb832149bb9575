#pragma once

#include "gemm/engine/plan.h"

// The parts of estimate_cycles(). Their constants count operations of the kernels and the driver,
// and were fitted to timings of random problems; docs/kernels.md says how.
namespace kb::native {

// One task on one product.
struct Piece {
  const Plan& plan;
  Extent size;

  int64_t words() const { return divide_up(size.depth, plan.family().word_depth); }
  double depth_blocks() const { return divide_up(size.depth, plan.block.depth); }
  double blocks() const { return depth_blocks() * divide_up(size.columns, plan.block.columns); }
  double sweeps() const { return divide_up(size.depth, plan.sweep_depth); }
};

// Cycles, were all data in the first-level cache.
struct Work {
  double multiplying;
  double copying;  // Packing, staging and merging.
};
Work work_of(const Piece& piece, const FamilyRates& rates);

// Cycles spent in moving data to and from that cache.
struct Traffic {
  double streamed;  // While the kernels multiply.
  double awaited;
};
Traffic traffic_of(const Piece& piece, const CostModel& model);

}  // namespace kb::native
