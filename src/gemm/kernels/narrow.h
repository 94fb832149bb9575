#pragma once

#include "gemm/kernels/formats.h"

namespace kb::native {
namespace {

template <Element Result>
using ResultType = std::integral_constant<Element, Result>;

// Calls `body` with `result` as a compile-time constant, for the results that `Math` can have.
template <class Math, class Body>
KB_INLINE void with_result_type(Element result, Body body) {
  if constexpr (std::is_integral_v<typename Math::Sum>) {
    result == Element::i8 ? body(ResultType<Element::i8>()) : body(ResultType<Element::i32>());
  } else if constexpr (Math::kWordBytes == 8) {
    body(ResultType<Element::f64>());
  } else if (result == Element::f32) {
    body(ResultType<Element::f32>());
  } else if (Math::kWordDepth == 2 || result == Element::bf16) {
    body(ResultType<Element::bf16>());
  } else {
    body(ResultType<Element::f16>());
  }
}

template <class Isa, Element Result, class V>
KB_INLINE auto narrow(V sums) {
  if constexpr (Result == Element::f16) {
    return Isa::narrow_f16(sums);
  } else if constexpr (Result == Element::bf16) {
    return Isa::narrow_bf16(sums);
  } else if constexpr (Result == Element::i8) {
    return Isa::narrow_i8(sums);
  } else {
    return sums;
  }
}

// The bf16 nearest to each float, ties to even, in the low half of its lane. NaN stays NaN.
template <class V>
KB_INLINE auto round_to_bf16(V floats) {
  const auto bits = (Vector<uint32_t, sizeof(V)>)floats;
  const auto rounded = bits + 0x7fff + (bits >> 16 & 1);
  return ((bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) >> 16;
}

}  // namespace
}  // namespace kb::native
