#pragma once

#include "backends/backend.h"

namespace kb {

// A plug-in that is compiled for each problem's exact shape and types.
std::unique_ptr<Backend> make_compiled(const BackendSetup& setup);

}  // namespace kb
