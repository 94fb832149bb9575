#pragma once

#include <optional>
#include <string_view>

// Numbers as spreadsheets write them, under any locale.
namespace kb {

// The decimal mark that the digits and marks of a number prove, or 0: "1,234" proves none.
char proven_decimal_mark(std::string_view number);

// "1.234,5" with the mark ',' is 1234.5. Whatever groups digits must stand before three of them.
std::optional<double> parse_with_mark(std::string_view text, char mark);

}  // namespace kb
