#pragma once

#include <string>

#include "ablation/ablation.h"

namespace kb {

// For people: the compiler, a table of each flag's effect, and the rows that are not ok.
std::string ablation_text(const Ablation& ablation);

}  // namespace kb
