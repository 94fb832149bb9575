#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kb {

// The type of one element. i32 occurs only as a result type.
enum class Dtype { f16, bf16, i8, f32, f64, i32, u8, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz };

// How a floating-point type spends its bits.
struct FloatLayout {
  enum class Specials {
    ieee,           // The highest exponent is for infinities and NaN.
    one_nan,        // No infinities; all ones after the sign is NaN.
    no_minus_zero,  // No infinities; the pattern of -0 is NaN.
  };
  int fraction_bits;
  int exponent_bias;
  Specials specials = Specials::ieee;
};

struct DtypeFacts {
  std::string_view name;
  int64_t size;
  Dtype accumulator;
  FloatLayout layout = {};
};

inline constexpr DtypeFacts kDtypes[] = {
    {"f16", 2, Dtype::f32, {10, 15}},
    {"bf16", 2, Dtype::f32, {7, 127}},
    {"i8", 1, Dtype::i32},
    {"f32", 4, Dtype::f32, {23, 127}},
    {"f64", 8, Dtype::f64, {52, 1023}},
    {"i32", 4, Dtype::i32},
    {"u8", 1, Dtype::i32},
    {"f8e4m3", 1, Dtype::f32, {3, 7, FloatLayout::Specials::one_nan}},
    {"f8e5m2", 1, Dtype::f32, {2, 15}},
    {"f8e4m3fnuz", 1, Dtype::f32, {3, 8, FloatLayout::Specials::no_minus_zero}},
    {"f8e5m2fnuz", 1, Dtype::f32, {2, 16, FloatLayout::Specials::no_minus_zero}},
};
inline constexpr Dtype kOperandDtypes[] = {
    Dtype::f16, Dtype::bf16,   Dtype::i8,     Dtype::f32,        Dtype::f64,
    Dtype::u8,  Dtype::f8e4m3, Dtype::f8e5m2, Dtype::f8e4m3fnuz, Dtype::f8e5m2fnuz};

// Internal linkage, as the native kernels compile these once for each instruction set.
static constexpr const DtypeFacts& facts_of(Dtype dtype) {
  return kDtypes[static_cast<int>(dtype)];
}
static constexpr int64_t size_of(Dtype dtype) { return facts_of(dtype).size; }
static constexpr Dtype accumulator_of(Dtype dtype) { return facts_of(dtype).accumulator; }
static constexpr bool is_integer(Dtype dtype) { return accumulator_of(dtype) == Dtype::i32; }
static constexpr bool is_fp8(Dtype dtype) { return size_of(dtype) == 1 && !is_integer(dtype); }

constexpr std::string_view name_of(Dtype dtype) { return facts_of(dtype).name; }

// Takes lower-case names.
constexpr std::optional<Dtype> find_dtype(std::string_view name) {
  if (name == "f8e4m3fn") return Dtype::f8e4m3;  // As MLIR calls it.
  for (size_t i = 0; i < std::size(kDtypes); ++i) {
    if (kDtypes[i].name == name) return static_cast<Dtype>(i);
  }
  return std::nullopt;
}

}  // namespace kb
