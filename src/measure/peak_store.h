#pragma once

#include "backends/backend.h"
#include "measure/quiet.h"

namespace kb {

// The limits of the setup's target at its thread count, with the cores where they usually lie:
// measured in a worker on first use, and then kept in the user's cache unless the machine was busy.
// Empty for a target that has no default backend.
Peaks machine_peaks(BackendSetup setup, QuietStandard& standard, bool measure_again = false);

}  // namespace kb
