#pragma once

#include "gemm/kernels/vectors.h"

// An arithmetic is a way to multiply vectors of words: `V multiply_add(V acc, V a, V b)`.
namespace kb::gemm {
namespace {

// The base of each. Integer accumulators are unsigned, so that they wrap.
template <class InstructionSet, class AccumulatorType, int WordDepth = 1>
struct Arithmetic {
  using Isa = InstructionSet;
  using Accumulator = AccumulatorType;
  using Signed = std::conditional_t<std::is_integral_v<Accumulator>, int, Accumulator>;
  using V = Vector<Accumulator, Isa::kBytes>;
  static constexpr int kWordBytes = sizeof(Accumulator);
  static constexpr int kWordDepth = WordDepth;
  static constexpr int kLanes = Isa::kBytes / kWordBytes;
  static constexpr Offset kOffset = Offset::none;  // What the bytes of `a` can be given.
};

template <class Isa, class T>
struct Floats : Arithmetic<Isa, T> {
  using V = Vector<T, Isa::kBytes>;
  static KB_INLINE V multiply_add(V acc, V a, V b) { return Isa::multiply_add(acc, a, b); }
};

// Exact for bytes without a dot-product instruction.
template <class Isa>
struct Int16Pairs : Arithmetic<Isa, uint32_t, 2> {
  using V = Vector<uint32_t, Isa::kBytes>;
  static KB_INLINE V multiply_add(V acc, V a, V b) { return Isa::multiply_add_pairs(acc, a, b); }
};

// For an instruction that multiplies unsigned bytes by signed ones: signed by unsigned.
template <class Math>
struct Mirrored : Math {
  static constexpr Offset kOffset = Offset::to_signed;
  using V = typename Math::V;
  static KB_INLINE V multiply_add(V acc, V a, V b) { return Math::multiply_add(acc, b, a); }
};

template <class Math>
constexpr bool kHasOffset = Math::kOffset != Offset::none;

template <class Math>
KB_INLINE typename Math::V with_offset(typename Math::V words, uint32_t offset) {
  if constexpr (kHasOffset<Math>) words ^= offset;
  return words;
}

// What an offset of the first operand adds to the products with some words of the second.
template <class Math>
struct Excess {
  using V = typename Math::V;
  V total = {};

  KB_INLINE void count(V words, uint32_t offset) {
    if constexpr (kHasOffset<Math>) total = Math::multiply_add(total, V{} + offset, words);
  }
};

}  // namespace
}  // namespace kb::gemm
