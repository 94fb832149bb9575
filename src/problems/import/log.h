#pragma once

#include <string>
#include <string_view>

#include "problems/import/input.h"
#include "problems/import/workload.h"

namespace kb {

// A log is any text in which libraries' lines stand among other output, also behind a prefix.
bool looks_like_log(std::string_view text);

// Returns the names of the formats that it met; empty if none.
std::string read_log(InputFile& input, Workload& workload);

}  // namespace kb
