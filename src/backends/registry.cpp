#include "backends/registry.h"

#include <vector>

#include "backends/cblas/cblas.h"
#include "backends/native/native.h"
#include "backends/onednn/onednn.h"
#include "backends/plugin/plugin.h"

namespace kb {

std::span<const BackendKind> backend_kinds() {
  static const std::vector<BackendKind> kinds = {
      {"native", "our own kernels", "isa kernel relu3 pow", "host_cpu", make_native},
      {"onednn", "oneDNN's matmul primitive", "", "host_cpu", make_onednn},
      {"cblas", "OpenBLAS, BLIS, MKL or any CBLAS library", "lib routine", "host_cpu", make_cblas},
      {"plugin", "your own kernel, in a shared object", "lib options", "host_cpu", make_plugin},
  };
  return kinds;
}

}  // namespace kb
