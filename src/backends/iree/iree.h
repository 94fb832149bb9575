#pragma once

#include "backends/backend.h"

namespace kb {

// Each problem as an MLIR function, compiled by iree-compile and run on IREE's runtime.
std::unique_ptr<Backend> make_iree(const BackendSetup& setup);

}  // namespace kb
