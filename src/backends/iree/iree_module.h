#pragma once

#include <string>
#include <vector>

#include "problems/problem.h"

namespace kb {

struct IreeTarget {
  std::string driver;  // "local", "cuda" or "hip"
  std::string architecture;
  std::vector<std::string> flags;  // For iree-compile.
};

// Every later NVIDIA GPU runs code for this one, which its driver compiles from PTX.
inline constexpr const char* kPortableCuda = "sm_80";

// Throws Error, with the valid choices, for a name that is no CPU or GPU.
IreeTarget iree_target(const std::string& name);

// `defaults`, then `extra`, whose dashes may be left out. A flag given again replaces the earlier
// one, since iree-compile refuses some of them twice.
std::vector<std::string> merge_iree_flags(std::vector<std::string> defaults,
                                          const std::vector<std::string>& extra);

// The stored sizes of A, B and C, as in "4x128x64xf16".
std::vector<std::string> iree_tensor_types(const Problem& problem);
// The function @main(A, B, C), which writes its result into C.
std::string gemm_mlir(const Problem& problem);

}  // namespace kb
