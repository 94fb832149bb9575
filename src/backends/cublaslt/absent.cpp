#include "backends/cublaslt/cublaslt.h"

namespace kb {

std::unique_ptr<Backend> make_cublaslt(const BackendSetup& /*setup*/) {
  throw Error(
      "this build has no CUDA: install the CUDA toolkit, or set CUDA_HOME, and build again");
}

}  // namespace kb
