#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"

namespace kb {

std::unique_ptr<Backend> make_native(const BackendSetup& setup);

namespace native {

// For each operand type, the widest family of kernels that this CPU can run: "f32: avx512_f32".
std::vector<std::string> chosen_families();

}  // namespace native
}  // namespace kb
