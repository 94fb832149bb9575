#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kb {

// Whether a text matches the regular expression from its start. Throws Error, naming `option`.
std::function<bool(const std::string&)> start_matcher(const std::string& pattern,
                                                      std::string_view option);

}  // namespace kb
