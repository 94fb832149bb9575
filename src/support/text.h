#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kb {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// The pieces between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// The whole of `text` as a number, whatever the locale.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

std::string format_bytes(double bytes);                     // "1.5 GiB"
std::string format_duration(double seconds);                // "12.3 us", "4.56 s", "2 h 5 min"
std::string counted(int64_t count, std::string_view noun);  // "1 row", "2 rows"

}  // namespace kb
