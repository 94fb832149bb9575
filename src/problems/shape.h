#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/problem.h"

namespace kb {

inline constexpr std::string_view kDefaultLayout = "NT";

// Nothing unless `text` is all digits. Throws Error above kMaxSize.
std::optional<int64_t> parse_size(std::string_view text);

// "nt" gives "NT". Throws Error with the valid choices.
std::string parse_layout(std::string_view text);
void set_layout(Problem& problem, std::string_view layout);

// "MxNxK" or "MxNxK:TN". A size may be a list, as in "4096x{1,2,4}x4096": that gives every
// combination, the last size changing fastest. M may be groups, as in "5+0+3x96x64". Throws Error.
std::vector<Problem> parse_shapes(std::string_view text, std::string_view layout = kDefaultLayout);
std::string shape_text(const Problem& problem);

}  // namespace kb
