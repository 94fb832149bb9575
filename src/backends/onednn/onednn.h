#pragma once

#include "backends/backend.h"

namespace kb {

// The matmul primitive of oneDNN 2.6 or 3.x, on plain layouts.
std::unique_ptr<Backend> make_onednn(const BackendSetup& setup);

}  // namespace kb
