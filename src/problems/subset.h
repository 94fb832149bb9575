#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "problems/problem.h"

namespace kb {

// Both give rising positions in `entries`, the same on every machine.

// At most `limit`, shared evenly among the tags and spread over each tag's problems.
std::vector<int64_t> spread_over_tags(std::span<const Entry> entries, int64_t limit);

// Part `part` (from 1) of `parts` that take about equally long to measure.
std::vector<int64_t> balanced_part(std::span<const Entry> entries, int64_t part, int64_t parts);

}  // namespace kb
