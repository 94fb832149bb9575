#pragma once

#include <span>
#include <string>
#include <string_view>

#include "problems/fields.h"
#include "problems/problem_set.h"
#include "support/files.h"
#include "support/toml.h"

namespace kb {

// The tag defaults to the stem of `file`. With `one_dtype`, a group that names several dtypes
// gives its problems once, because --dtype will replace them. Throws Error with the line.
ProblemSet read_toml_set(std::string_view text, const Path& file, bool one_dtype = false);

// What a key in a set or a sweep gives to a setting: a number, a text, or a list. Throws Error.
std::vector<std::string> setting_values(const Field& setting, const toml::node& node);

// A set that reads back as `entries`.
std::string toml_set_text(std::span<const Entry> entries, bool with_counts);

}  // namespace kb
