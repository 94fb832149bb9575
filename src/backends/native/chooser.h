#pragma once

#include <vector>

#include "backends/backend.h"
#include "backends/common/fusion.h"
#include "gemm/planner.h"

namespace kb::native {

// The family that multiplies the most elements of this dtype in one instruction.
const gemm::Kernels& widest_kernels(const std::vector<gemm::Kernels>& kernels, Dtype dtype);

// Picks the plan for a problem. The same problem, setup and rates always give the same plan.
class Chooser {
 public:
  // Throws Error for a key with a wrong value.
  explicit Chooser(const BackendSetup& setup);

  // Within the cap of isa=, the quickest first.
  std::vector<gemm::Plan> candidates(const Problem& problem) const;
  // The first candidate, or the one that kernel= names. Throws Unsupported if that cannot do it.
  gemm::Plan choose(const Problem& problem) const;

  const std::vector<gemm::Kernels>& kernels() const { return kernels_; }
  const gemm::CostModel& model() const { return model_; }
  const Fusion& fusion() const { return fusion_; }

 private:
  void check_forced_name() const;

  std::vector<gemm::Kernels> kernels_;
  gemm::CostModel model_;
  Fusion fusion_;
  int threads_;
  Cache cache_;
  std::string forced_;
};

}  // namespace kb::native
