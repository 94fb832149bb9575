#pragma once

#include "backends/backend.h"

namespace kb {

// cuBLASLt on an NVIDIA GPU. Throws Error if there is no driver, device or library.
std::unique_ptr<Backend> make_cublaslt(const BackendSetup& setup);

}  // namespace kb
