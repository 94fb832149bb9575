#pragma once

#include <optional>
#include <string_view>

#include "formats/dtype.h"

namespace kb {

// A type under any of the lower-case names that libraries give it: "s8", "f16_r", "cuda_r_16f".
std::optional<Dtype> find_spelled_dtype(std::string_view name);

struct SpelledTranspose {
  bool is_transposed;
  bool is_column_major = false;  // The name belongs to a library that knows no other order.
};

// Likewise "t", "false" or "cublas_op_n".
std::optional<SpelledTranspose> find_spelled_transpose(std::string_view name);

}  // namespace kb
