#pragma once

#include "sweep/sweep.h"

namespace kb {

// Makes the file's folder the working one, since paths in the file are relative to it. Throws
// Error with the line and the cause.
SweepFile read_sweep_file(const Path& path);

}  // namespace kb
