#pragma once

#include <string>
#include <vector>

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

}  // namespace kb
