#pragma once

#include <string_view>

namespace kb {

inline bool contains(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}

inline constexpr std::string_view kDigits = "0123456789";

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// Takes the text before `separator`, and the separator, off the front of `text`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

// Takes the next run of non-space characters; empty at the end.
inline std::string_view take_word(std::string_view& text) {
  size_t first = 0;
  while (first < text.size() && is_space(text[first])) ++first;
  size_t end = first;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word = text.substr(first, end - first);
  text.remove_prefix(end);
  return word;
}

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace kb
