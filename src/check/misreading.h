#pragma once

#include <string>

#include "check/output.h"

namespace kb {

// Looks for a problem next to the true one whose product the wrong output is: one without a
// leading dimension or without alpha, say. Returns what such a kernel does, or nothing.
std::string find_misreading(const Output& output, const Operands& operands);

}  // namespace kb
