#pragma once

#include <string>

#include "check/harness.h"

namespace kb {

// Why the last call's output is wrong, found by making more calls where time allows; empty if that
// shows nothing. Throws WrongResult if memory besides C was written. The harness is spoiled.
std::string find_cause(Harness& harness);

}  // namespace kb
