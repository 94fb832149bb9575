#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "problems/problem.h"

// What iree-kernel-benchmark's result files say about a problem only indirectly.
namespace kb {

// Whether the stated intensity is that of raw accumulators; nothing if its four decimals cannot
// tell.
std::optional<bool> shows_raw_accumulators(Problem problem, std::optional<double> intensity);

// A size learnt only at the call is a huge negative number in its column; the name has "_D=SIZE".
std::optional<int64_t> dynamic_size_in(std::string_view name);

}  // namespace kb
