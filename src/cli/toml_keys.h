#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "support/error.h"

namespace kb {

Error error_at(const toml::source_region& place, std::string_view cause);  // "FILE, line N: cause"

// Sets options from a table whose keys are their long names, or those in the plural. Any other key
// is an Error, unless `others` lists it.
void read_keys(const toml::table& table, const std::vector<Option>& options,
               const std::vector<std::string>& others);

}  // namespace kb
