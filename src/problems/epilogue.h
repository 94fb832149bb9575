#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dtype.h"

namespace kb {

// One function of the accumulator, applied before narrowing. Floats take all but `requantize`.
// i8 takes `bias` and `relu` in i32, and `requantize` last, with an i8 result.
struct EpilogueStep {
  enum class Kind {
    bias,        // x + bias[column]; the bias has the accumulator's type
    relu,        // max(x, 0)
    gelu,        // x (1 + erf(x / sqrt 2)) / 2
    relu3,       // 0 below 0, x^3 / 3 up to 1, x - 2/3 above
    pow,         // |x| ^ parameter
    requantize,  // x * parameter in f32, rounded to nearest even, saturated to i8
  };
  Kind kind;
  std::optional<double> parameter;  // As typed; Problem::parameter_of() supplies the default.

  bool operator==(const EpilogueStep&) const = default;
};

using Epilogue = std::vector<EpilogueStep>;
inline constexpr size_t kMaxEpilogueSteps = 8;

Epilogue parse_epilogue(std::string_view text);  // "bias+pow=0.5"; throws Error
std::string to_string(const Epilogue& epilogue);

}  // namespace kb
