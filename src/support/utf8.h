#pragma once

#include <string>
#include <string_view>

namespace kb {

std::string_view without_byte_order_mark(std::string_view text);

// The start of a text file without its byte-order mark. Throws Error if it is UTF-16.
std::string_view utf8_text(std::string_view bytes, std::string_view file_name);

// Throws Error, with the line, unless all of a file's text is UTF-8.
void require_utf8(std::string_view text, std::string_view file_name);

// With U+FFFD for what is not UTF-8, as a file's name or a kernel's message may be.
std::string as_utf8(std::string_view text);

}  // namespace kb
