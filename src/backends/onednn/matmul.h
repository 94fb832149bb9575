#pragma once

#include "backends/common/routine.h"
#include "backends/onednn/onednn_library.h"

namespace kb {

// One primitive for a problem without groups. It packs a constant B, and its i8 result saturates.
// Throws Unsupported.
Routine onednn_matmul(const OnednnLibrary& library, const Problem& problem);

}  // namespace kb
