#pragma once

#include "backends/cblas/routines.h"

// The LPGEMM routines of AOCL-BLAS 5, found as in routines.h.
namespace kb {

// Whether it has them for this type on this CPU.
bool has_lpgemm(const BlasLibrary& library, Dtype dtype);
// For one product. It packs a constant B, and never A.
FoundRoutine find_lpgemm(const BlasLibrary& library, const Problem& problem);

}  // namespace kb
