#pragma once

#include "backends/backend.h"

namespace kb {

// The matmul primitive of oneDNN 2.6 to 3.x, loaded at run time.
std::unique_ptr<Backend> make_onednn(const BackendSetup& setup);

}  // namespace kb
