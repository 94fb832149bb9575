#include "support/utf8.h"

#include <utf8.h>

#include <algorithm>

#include "support/error.h"

namespace kb {

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string_view utf8_text(std::string_view bytes, std::string_view file_name) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw Error("{} is in UTF-16; save it as UTF-8", file_name);
  }
  return without_byte_order_mark(bytes);
}

void require_utf8(std::string_view text, std::string_view file_name) {
  const auto bad = utf8::find_invalid(text.begin(), text.end());
  if (bad == text.end()) return;
  throw Error(
      "{}, line {}: the byte 0x{:02X} is not UTF-8, so the file may be in Windows-1252; save it as "
      "UTF-8",
      file_name, std::count(text.begin(), bad, '\n') + 1, static_cast<unsigned char>(*bad));
}

std::string as_utf8(std::string_view text) {
  std::string valid;
  for (auto rest = text.begin();; ++rest) {
    const auto bad = utf8::find_invalid(rest, text.end());
    valid.append(rest, bad);
    if (bad == text.end()) return valid;
    valid += "\uFFFD";
    rest = bad;
  }
}

}  // namespace kb
