#pragma once

#include <string>

#include "backends/registry.h"

namespace kb {

// Why the backend cannot be loaded here with no keys given; empty if it can.
std::string unavailable_reason(const BackendKind& kind);

}  // namespace kb
