#pragma once

#include <optional>
#include <string>

#include "machine/peaks.h"

namespace kb {

// Whether the target may multiply with units that the measured peaks leave out, such as AMX, SME
// or a GPU's TF32.
bool may_have_matrix_units(const std::string& target);

// The note of a wrong row, if no kernel could compute `problem` in `seconds` on `threads` threads.
std::optional<std::string> beyond_speed_limit(const Problem& problem, const Peaks& peaks,
                                              double seconds, int threads, bool matrix_units);

}  // namespace kb
