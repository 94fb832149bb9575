#include "problems/pattern.h"

#include <regex>

#include "support/error.h"

namespace kb {

std::function<bool(const std::string&)> start_matcher(const std::string& pattern,
                                                      std::string_view option) {
  constexpr size_t kMaxText = 1024;  // std::regex recurses once for each character.
  try {
    return [regex = std::regex(pattern)](const std::string& text) {
      return std::regex_search(text.substr(0, kMaxText), regex,
                               std::regex_constants::match_continuous);
    };
  } catch (const std::regex_error& failure) {
    throw Error("{}: '{}' is not a regular expression ({}); any text is .*, not *", option, pattern,
                failure.what());
  }
}

}  // namespace kb
