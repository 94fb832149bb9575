#pragma once

#include "backends/backend.h"

namespace kb {

// Any CBLAS library, loaded at run time.
std::unique_ptr<Backend> make_cblas(const BackendSetup& setup);

}  // namespace kb
