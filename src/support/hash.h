#pragma once

#include <string>
#include <string_view>

#include "support/files.h"

namespace kb {

// 32 hex digits, for telling contents apart; not for security.
std::string hash_text(std::string_view text);
std::string hash_file(const Path& path);
bool is_hash(std::string_view text);  // Whether it has the form of one.

}  // namespace kb
