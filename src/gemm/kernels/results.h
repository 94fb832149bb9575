#pragma once

#include "gemm/kernels/sources.h"

namespace kb::gemm {
namespace {

template <Dtype Result>
using ResultType = std::integral_constant<Dtype, Result>;

// Calls `body` with `result` as a compile-time constant, for the results that `Math` can have, fp8
// aside.
template <class Math, class Body>
KB_INLINE void with_result_type(Dtype result, Body body) {
  if constexpr (std::is_integral_v<typename Math::Accumulator>) {
    result == Dtype::i8 ? body(ResultType<Dtype::i8>()) : body(ResultType<Dtype::i32>());
  } else if constexpr (Math::kWordBytes == 8) {
    body(ResultType<Dtype::f64>());
  } else if (result == Dtype::f32) {
    body(ResultType<Dtype::f32>());
  } else if (Math::kWordDepth == 2 || result == Dtype::bf16) {
    body(ResultType<Dtype::bf16>());
  } else {
    body(ResultType<Dtype::f16>());
  }
}

// Converts between vectors of accumulators and the elements of C.
template <class Math, Dtype Result>
class Results {
 public:
  using Isa = typename Math::Isa;
  using V = typename Math::V;
  static constexpr int64_t kVectorBytes = Math::kLanes * size_of(Result);

  KB_INLINE explicit Results(Dtype type = Result) : widen_(type) {}

  KB_INLINE auto narrow(V acc) const {
    if constexpr (Result == Dtype::f16) {
      return Isa::narrow_f16(acc);
    } else if constexpr (Result == Dtype::bf16) {
      return Isa::narrow_bf16(acc);
    } else if constexpr (Result == Dtype::i8) {
      return Isa::narrow_i8(acc);
    } else if constexpr (Result == kAnyFp8) {
      return Isa::narrow_i8((Vector<uint32_t, sizeof(V)>)widen_.codec.narrow(acc));
    } else {
      return acc;
    }
  }

  using Stored = Vector<uint8_t, kVectorBytes>;
  KB_INLINE V widen(Stored stored) const {
    if constexpr (kVectorBytes == sizeof(V)) {
      return (V)stored;
    } else if constexpr (Result == Dtype::i8) {
      return (Isa::widen_u8(stored) ^ 0x80) - 0x80;
    } else {
      return (V)widen_(stored);
    }
  }

 private:
  Widen<Arithmetic<Isa, float>, Result> widen_;
};

// An update's factors, in the accumulators' type. Integers wrap around.
template <class Math>
struct Scaling {
  KB_INLINE explicit Scaling(const Update& update)
      : alpha(factor(update.alpha)), beta(factor(update.beta)), reads_c(update.beta != 0) {}

  static KB_INLINE typename Math::Accumulator factor(double value) {
    return static_cast<typename Math::Signed>(value);
  }

  typename Math::Accumulator alpha;
  typename Math::Accumulator beta;
  bool reads_c;
};

// The bf16 nearest to each float, ties to even, in the low half of its lane. NaN stays NaN.
template <class V>
KB_INLINE auto round_to_bf16(V floats) {
  const auto bits = (Vector<uint32_t, sizeof(V)>)floats;
  const auto rounded = bits + 0x7fff + (bits >> 16 & 1);
  return ((bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) >> 16;
}

}  // namespace
}  // namespace kb::gemm
