#pragma once

#include "problems/problem_set.h"
#include "problems/selection.h"

namespace kb {

// What the tags, files and shapes of `selection` name, in that order.
ProblemSet gather_problems(const Selection& selection);

// The values of a list option, which may also be separated by commas or spaces.
std::vector<std::string> option_values(const std::vector<std::string>& texts);

}  // namespace kb
