#pragma once

#include <string>

#include "problems/problem.h"

namespace kb {

// An operand as it is stored, padding included, as in "4x128x64xf16".
std::string iree_tensor_type(const View& view);

// Whether the module reads C too, for its values or to keep its padding.
bool iree_reads_c(const Problem& problem);

// The function @main(A, B, old C, buffer), which writes C into the buffer. A constant operand is no
// argument, but the parameter "gemm"::"weights", so that IREE packs it as the module is loaded.
std::string gemm_mlir(const Problem& problem);

}  // namespace kb
