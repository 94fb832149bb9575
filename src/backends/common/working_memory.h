#pragma once

#include "runtime/buffer.h"

namespace kb {

// A touched buffer. Throws OutOfMemory rather than touch more than the machine has free.
Buffer working_memory(int64_t bytes);

}  // namespace kb
