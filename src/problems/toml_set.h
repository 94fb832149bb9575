#pragma once

#include <span>
#include <string>
#include <string_view>

#include "problems/problem_set.h"
#include "support/files.h"

namespace kb {

// The tag defaults to the stem of `file`. With `one_dtype`, a group that names several dtypes
// gives its problems once, because --dtype will replace them. Throws Error with the line.
ProblemSet read_toml_set(std::string_view text, const Path& file, bool one_dtype = false);

// A set that reads back as `entries`.
std::string toml_set_text(std::span<const Entry> entries, bool with_counts);

}  // namespace kb
