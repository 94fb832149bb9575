#pragma once

#include <toml++/toml.h>

#include <string_view>

namespace kb {

// As toml::parse, which has no limit on the parts of a dotted key, and recurses for each.
// Throws toml::parse_error.
toml::table parse_toml(std::string_view text, std::string_view file_name = {});

}  // namespace kb
