#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "support/files.h"

// Not inline, so that users of this file need not compile nlohmann's parser and printer.
namespace kb {

// Adding a key keeps this number, as readers ignore the keys that they do not know.
inline constexpr int kStoredFormat = 1;

void write_stored_json(const Path& path, nlohmann::json content);
// Hands the file's content to `take`. Throws Error for a later format, and for a damaged file: also
// if `take` finds a key missing or of the wrong type.
void read_stored_json(const Path& path, const std::function<void(const nlohmann::json&)>& take);

std::string json_string(std::string_view text);  // With its quotes.

}  // namespace kb
