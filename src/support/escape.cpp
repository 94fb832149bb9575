#include "support/escape.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <cctype>

#include "support/utf8.h"

namespace kb {
namespace {

// Also Unicode's line breaks, and its controls that reverse the direction of text.
bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The spellings are JSON's and TOML's, so text in those formats keeps its meaning.
std::string spelled_out(std::string_view text, bool keeps_layout) {
  const std::string valid = as_utf8(text);
  std::string shown;
  for (auto next = valid.begin(); next != valid.end();) {
    const auto first = next;
    const uint32_t code = utf8::unchecked::next(next);
    const bool is_layout = code == '\n' || code == '\t';
    if (!is_control(code) || (is_layout && keeps_layout)) {
      shown.append(first, next);
    } else {
      shown += code == '\n' ? "\\n" : code == '\t' ? "\\t" : fmt::format("\\u{:04x}", code);
    }
  }
  return shown;
}

}  // namespace

std::string single_line(std::string_view text) {
  std::string line = as_utf8(text);
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < ' '; }, ' ');
  return line;
}

std::string printable(std::string_view text) { return spelled_out(text, true); }

std::string printable_line(std::string_view text) { return spelled_out(text, false); }

std::string markdown_text(std::string_view text) {
  const std::string line = printable_line(text);
  const auto is_word_at = [&](size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string plain;
  for (size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    const bool is_markup =
        letter == '_' ? !is_word_at(i - 1) || !is_word_at(i + 1)
                      : std::string_view("\\`*[]<>|~&$").find(letter) != std::string_view::npos;
    if (is_markup) plain += '\\';
    plain += letter;
    // GitHub makes links of @name, http://host and www.host, unless a zero-width space parts them.
    const std::string_view rest = std::string_view(line).substr(i);
    if (letter == '@' || rest.starts_with("://") || rest.starts_with("www.")) plain += "&#8203;";
  }
  return plain;
}

}  // namespace kb
