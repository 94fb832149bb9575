#pragma once

#include <functional>
#include <string>

#include "backends/cblas/blas_library.h"

namespace kb {

// The library function that does a problem, with all but the matrices bound.
struct BlasRoutine {
  std::string symbol;
  std::function<void(const void* a, const void* b, void* c)> call;
  Dtype result;              // What it writes: the problem's result type, or the accumulator's.
  bool whole_batch = false;  // Otherwise a call does one product.
  bool unsigned_a = false;   // It wants A + 128, as u8.
  bool narrow_b = false;     // As in GemmFacts.
};

// With `gemm_only`, never a matrix-vector or batch routine. Throws Unsupported.
BlasRoutine choose_routine(const BlasLibrary& library, const Problem& problem, bool gemm_only);

}  // namespace kb
