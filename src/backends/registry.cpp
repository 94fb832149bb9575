#include "backends/registry.h"

#include <vector>

#include "backends/cblas/cblas.h"
#include "backends/compiled/compiled.h"
#include "backends/cublaslt/cublaslt.h"
#include "backends/iree/iree.h"
#include "backends/native/native.h"
#include "backends/onednn/onednn.h"
#include "backends/plugin/plugin.h"

namespace kb {

std::span<const BackendKind> backend_kinds() {
  static const std::vector<BackendKind> kinds = {
      {"native", "our own kernels", "isa kernel relu3 pow", "host_cpu", make_native,
       /*operand_copies=*/1, /*must_read_in_bounds=*/true},
      {"onednn", "oneDNN's matmul primitive", "lib loop transpose", "host_cpu", make_onednn},
      {"cblas", "OpenBLAS, BLIS, MKL, AOCL or any CBLAS library", "lib routine loop transpose",
       "host_cpu", make_cblas},
      {"plugin", "your own kernel, in a shared object", "lib options", "host_cpu", make_plugin,
       /*operand_copies=*/1, /*must_read_in_bounds=*/true},
      {"compiled", "C++ compiled for each problem", "cxx flags flag_file source relu3 pow",
       "host_cpu", make_compiled, /*operand_copies=*/1, /*must_read_in_bounds=*/true},
      {"iree", "IREE's compiler and runtime", "flags runtime_flags device compiler python", "*",
       make_iree,
       /*operand_copies=*/3},
      {"cublaslt", "cuBLASLt on an NVIDIA GPU", "algo tf32", "cuda", make_cublaslt},
  };
  return kinds;
}

}  // namespace kb
