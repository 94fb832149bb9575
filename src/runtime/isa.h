#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kb {

// Instruction-set levels go by names such as "portable", "avx2" and "avx512vnni". Lists of them
// start with the lowest.

// Those of this architecture.
std::vector<std::string> known_isa_levels();
// Those that this CPU has and the operating system supports.
std::vector<std::string> detected_isa_levels();
// Whether every CPU that has `level` has `other` too. Both must be known.
bool isa_includes(std::string_view level, std::string_view other);

}  // namespace kb
