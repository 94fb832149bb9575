#pragma once

#include <string>
#include <string_view>

// Labels, tags and notes come from users and files. Where they are shown, they stay text.
namespace kb {

// As a result file stores it: in UTF-8, with spaces for line breaks and ASCII's other controls.
std::string single_line(std::string_view text);

// With each control character spelled out, as "\u001b", but for line breaks and tabs.
std::string printable(std::string_view text);
// Those too, so that it can begin no line and no column.
std::string printable_line(std::string_view text);

// One line without markup, link or mention, which also fits in a table's cell.
std::string markdown_text(std::string_view text);

}  // namespace kb
