#include "problems/spelling.h"

#include <utility>

#include "problems/import/scan.h"
#include "support/csv.h"

namespace kb {
namespace {

// "f8_e4m3", "float8_e4m3fn", "8f_e5m2_fnuz"; or as ROCm has them, "f8" and "bf8_fnuz".
std::optional<Dtype> find_spelled_fp8(std::string_view name) {
  const bool is_fnuz = name.ends_with("fnuz");
  name.remove_suffix(is_fnuz ? 4 : name.ends_with("fn") ? 2 : 0);
  if (name.ends_with('_')) name.remove_suffix(1);
  if (name == "f8" || name == "fp8") name = "e4m3";
  if (name == "bf8") name = "e5m2";
  for (const std::string_view prefix : {"float8", "fp8", "f8", "8f", "f"}) {
    if (take_prefix(name, prefix)) break;
  }
  take_prefix(name, "_");
  if (name == "e4m3") return is_fnuz ? Dtype::f8e4m3fnuz : Dtype::f8e4m3;
  if (name == "e5m2") return is_fnuz ? Dtype::f8e5m2fnuz : Dtype::f8e5m2;
  return std::nullopt;
}

}  // namespace

std::optional<Dtype> find_spelled_dtype(std::string_view name) {
  using enum Dtype;
  static constexpr std::pair<std::string_view, Dtype> kOtherNames[] = {
      {"s8", i8},      {"int8", i8},   {"s32", i32},     {"int32", i32},     {"h", f16},
      {"half", f16},   {"fp16", f16},  {"float16", f16}, {"bfloat16", bf16}, {"s", f32},
      {"single", f32}, {"float", f32}, {"fp32", f32},    {"float32", f32},   {"d", f64},
      {"double", f64}, {"fp64", f64},  {"float64", f64}, {"8i", i8},         {"32i", i32},
      {"16f", f16},    {"16bf", bf16}, {"32f", f32},     {"64f", f64},       {"uint8", u8},
      {"8u", u8},
  };
  if (name.ends_with("_r")) name.remove_suffix(2);
  for (const std::string_view prefix :
       {"torch.", "cuda_r_", "hip_r_", "hipblas_r_", "rocblas_datatype_"}) {
    if (take_prefix(name, prefix)) break;
  }
  if (const std::optional<Dtype> dtype = find_dtype(name)) return dtype;
  for (const auto& [other, dtype] : kOtherNames) {
    if (name == other) return dtype;
  }
  return find_spelled_fp8(name);
}

std::optional<SpelledTranspose> find_spelled_transpose(std::string_view name) {
  const bool is_column_major = take_prefix(name, "cublas_op_") ||
                               take_prefix(name, "hipblas_op_") ||
                               take_prefix(name, "rocblas_operation_");
  take_prefix(name, "cblas");
  for (const std::string_view plain : {"", "n", "none", "notrans"}) {
    if (name == plain) return SpelledTranspose{false, is_column_major};
  }
  for (const std::string_view transposed :
       {"t", "y", "c", "trans", "transpose", "conjtrans", "conjugate_transpose"}) {
    if (name == transposed) return SpelledTranspose{true, is_column_major};
  }
  const std::optional<bool> truth = parse_truth(name);
  return truth ? std::optional(SpelledTranspose{*truth}) : std::nullopt;
}

}  // namespace kb
