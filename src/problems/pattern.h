#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kb {

// Throws Error, naming the option, where a match takes more than a fixed number of steps.
using Matcher = std::function<bool(std::string_view text)>;

// For ECMAScript's regular expressions, from the start of a text. Throws Error, naming `option`.
Matcher start_matcher(const std::string& pattern, std::string_view option);

// For POSIX basic ones, anywhere in a text.
Matcher posix_matcher(std::string_view pattern, std::string_view option);

}  // namespace kb
