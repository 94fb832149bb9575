#include "support/toml.h"

#include <algorithm>
#include <memory>
#include <string>

namespace kb {
namespace {

// Where the string that opens at `start` has its last character.
size_t end_of_string(std::string_view text, size_t start) {
  const char quote = text[start];
  const bool is_long = text.substr(start, 3) == std::string(3, quote);
  const std::string_view closing = text.substr(start, is_long ? 3 : 1);
  size_t at = start + closing.size();
  while (at < text.size() && !text.substr(at).starts_with(closing)) {
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  }
  // A long string may end with quotes of its own.
  return is_long ? std::min(text.find_first_not_of(quote, at), text.size()) - 1 : at;
}

}  // namespace

toml::table parse_toml(std::string_view text, std::string_view file_name) {
  constexpr int kMostKeyParts = 16;
  int parts = 1;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at = end_of_string(text, at);
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c == '=' || c == ',' || c == '\n') parts = 1;
    if (c == '.' && ++parts > kMostKeyParts) {
      const auto line = std::ranges::count(text.substr(0, at), '\n') + 1;
      const std::string cause =
          "a dotted key has more than the limit of " + std::to_string(kMostKeyParts) + " parts";
      throw toml::parse_error(cause.c_str(), {static_cast<toml::source_index>(line), 1},
                              std::make_shared<const std::string>(file_name));
    }
  }
  return toml::parse(text, file_name);
}

}  // namespace kb
