#pragma once

#include <string_view>

#include "support/error.h"

namespace kb {

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// The start of a text file without its byte-order mark. Throws Error if it is UTF-16.
inline std::string_view utf8_text(std::string_view bytes, std::string_view file_name) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw Error("{} is in UTF-16; save it as UTF-8", file_name);
  }
  return without_byte_order_mark(bytes);
}

}  // namespace kb
