#include "problems/spelling.h"

#include <utility>

namespace kb {

std::optional<SpelledDtype> find_spelled_dtype(std::string_view name) {
  using enum Dtype;
  static constexpr std::pair<std::string_view, Dtype> kOtherNames[] = {
      {"s8", i8},      {"int8", i8},   {"s32", i32},     {"int32", i32},     {"h", f16},
      {"half", f16},   {"fp16", f16},  {"float16", f16}, {"bfloat16", bf16}, {"s", f32},
      {"single", f32}, {"float", f32}, {"fp32", f32},    {"float32", f32},   {"d", f64},
      {"double", f64}, {"fp64", f64},  {"float64", f64},
  };
  if (name.ends_with("_r")) name.remove_suffix(2);
  if (name.starts_with("torch.")) name.remove_prefix(6);
  if (const std::optional<Dtype> dtype = find_dtype(name)) return SpelledDtype{*dtype};
  if (name == "u8" || name == "uint8") return SpelledDtype{i8, true};
  for (const auto& [other, dtype] : kOtherNames) {
    if (name == other) return SpelledDtype{dtype};
  }
  return std::nullopt;
}

}  // namespace kb
