#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gemm/kernels/interface.h"

namespace kb::gemm {

// A family of kernels, with the instruction set that it was compiled for.
struct Kernels {
  std::string_view isa;
  const KernelTable* table;
  const Family* family;

  std::string name() const { return std::string(isa) + '_' + family->name; }
};

// The instruction-set levels whose kernels are in this program, lowest first.
std::vector<std::string> built_isa_levels();

// The families that this CPU can run, highest level first. `cap` is a known level, or empty.
std::vector<Kernels> runnable_kernels(std::string_view cap = {});

// The family for these operands that multiplies the most elements in one instruction.
const Kernels& widest_kernels(const std::vector<Kernels>& kernels, Dtype a, Dtype b);

// 32 hex digits that change with the sources of this folder, the compiler and its flags.
std::string_view engine_hash();

}  // namespace kb::gemm
