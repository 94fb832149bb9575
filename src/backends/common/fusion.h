#pragma once

#include "backends/backend.h"
#include "gemm/epilogue/steps.h"

namespace kb {

// How epilogue functions are to be written: the keys relu3=mask|branch and pow=accurate|fast|libm.
class Fusion {
 public:
  explicit Fusion(const BackendSetup& setup);  // Throws Error for an unknown value.

  FusedSteps steps(const Problem& problem) const;
  double tolerance(const Problem& problem) const;  // For GemmFacts::epilogue_tolerance.
  // For the kernel's name: "+relu3_branch", or nothing where the problem offers no choice.
  std::string variant(const Problem& problem) const;

 private:
  FusedFunction relu3_;
  FusedFunction pow_;
};

std::string_view name_of(FusedFunction function);

}  // namespace kb
