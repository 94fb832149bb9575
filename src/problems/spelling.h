#pragma once

#include <optional>
#include <string_view>

#include "problems/dtype.h"

namespace kb {

struct SpelledDtype {
  Dtype dtype;
  bool is_unsigned = false;
};

// A type under any of the lower-case names that libraries give it: "s8", "f16_r", "torch.float".
std::optional<SpelledDtype> find_spelled_dtype(std::string_view name);

}  // namespace kb
