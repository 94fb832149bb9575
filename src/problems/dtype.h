#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kb {

// i32 occurs only as a result type.
enum class Dtype { f16, bf16, i8, f32, f64, i32 };

struct DtypeFacts {
  std::string_view name;
  int64_t size;
  Dtype accumulator;
};

inline constexpr DtypeFacts kDtypes[] = {
    {"f16", 2, Dtype::f32}, {"bf16", 2, Dtype::f32}, {"i8", 1, Dtype::i32},
    {"f32", 4, Dtype::f32}, {"f64", 8, Dtype::f64},  {"i32", 4, Dtype::i32},
};
inline constexpr Dtype kOperandDtypes[] = {Dtype::f16, Dtype::bf16, Dtype::i8, Dtype::f32,
                                           Dtype::f64};

constexpr std::string_view name_of(Dtype dtype) { return kDtypes[static_cast<int>(dtype)].name; }
constexpr int64_t size_of(Dtype dtype) { return kDtypes[static_cast<int>(dtype)].size; }
constexpr Dtype accumulator_of(Dtype dtype) { return kDtypes[static_cast<int>(dtype)].accumulator; }
constexpr bool is_integer(Dtype dtype) { return accumulator_of(dtype) == Dtype::i32; }

constexpr std::optional<Dtype> find_dtype(std::string_view name) {
  for (size_t i = 0; i < std::size(kDtypes); ++i) {
    if (kDtypes[i].name == name) return static_cast<Dtype>(i);
  }
  return std::nullopt;
}

}  // namespace kb
