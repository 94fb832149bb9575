#pragma once

#include <vector>

#include "cli/command.h"
#include "problems/selection.h"

namespace kb {

// The options that fill `selection`, which must outlive them.
std::vector<Option> selection_options(Selection& selection);

}  // namespace kb
