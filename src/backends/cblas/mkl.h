#pragma once

#include "backends/cblas/routines.h"

// MKL's extensions of CBLAS, found as in routines.h.
namespace kb {

// The instruction set that it chose, from the files that it has loaded: "avx512", or "def".
std::string mkl_kernels(const std::vector<std::string>& files);
// Without VNNI it adds pairs of products in 16 bits.
bool mkl_int8_saturates(const BlasLibrary& library);
// What one matrix of the weights takes when packed; 0 without a pack routine for the type.
int64_t mkl_packed_bytes(const BlasLibrary& library, const Problem& problem);

// For one product. The first wants constant weights, and the second packs them if they are.
FoundRoutine find_mkl_packed_floats(const BlasLibrary& library, const Problem& problem);
FoundRoutine find_mkl_int8(const BlasLibrary& library, const Problem& problem, int pass_threads);
// For all groups.
FoundRoutine find_mkl_grouped(const BlasLibrary& library, const Problem& problem);

}  // namespace kb
