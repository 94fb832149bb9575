#pragma once

#include "gemm/kernels/vectors.h"

namespace kb::native {
namespace {

// The base of an arithmetic, which adds `V multiply_add(V sums, V a, V b)` on vectors of words.
// Integer sums are unsigned, so that they wrap.
template <class InstructionSet, class SumType, int WordDepth = 1>
struct Arithmetic {
  using Isa = InstructionSet;
  using Sum = SumType;
  using SignedSum = std::conditional_t<std::is_integral_v<Sum>, int, Sum>;
  using V = Vector<Sum, Isa::kBytes>;
  static constexpr int kWordBytes = sizeof(Sum);
  static constexpr int kWordDepth = WordDepth;
  static constexpr int kLanes = Isa::kBytes / kWordBytes;
  static constexpr bool kOffset = false;  // multiply_add() takes the bytes of `a` as unsigned
};

template <class Isa, class T>
struct Floats : Arithmetic<Isa, T> {
  using V = Vector<T, Isa::kBytes>;
  static KB_INLINE V multiply_add(V sums, V a, V b) { return Isa::multiply_add(sums, a, b); }
};

// Exact for i8 without a dot-product instruction.
template <class Isa>
struct Int16Pairs : Arithmetic<Isa, uint32_t, 2> {
  using V = Vector<uint32_t, Isa::kBytes>;
  static KB_INLINE V multiply_add(V sums, V a, V b) { return Isa::multiply_add_pairs(sums, a, b); }
};

// Adds 128 to signed bytes. The products then exceed the true ones by 128 times the other factor.
template <class V>
KB_INLINE V make_unsigned(V words) {
  return words ^ 0x80808080U;
}

// How operands of one type become an arithmetic's words.
template <class ArithmeticType, Element Operand>
struct Format {
  using Math = ArithmeticType;
  using Isa = typename Math::Isa;
  using V = typename Math::V;
  static constexpr Element kOperand = Operand;
  static constexpr int kElementBytes = bytes_of(Operand);
  static constexpr int kStoredWordBytes = kElementBytes * Math::kWordDepth;
  static constexpr int kStoredVectorBytes = kStoredWordBytes * Math::kLanes;
  static constexpr bool kWidens = kStoredWordBytes < Math::kWordBytes;
  using Stored = Vector<uint8_t, kStoredVectorBytes>;

  static KB_INLINE V widen(Stored stored) {
    if constexpr (!kWidens) {
      return (V)stored;
    } else if constexpr (Operand == Element::f16) {
      return (V)Isa::widen_f16(stored);
    } else if constexpr (Operand == Element::bf16) {
      return (V)(Isa::widen_u16(stored) << 16);
    } else {
      return (V)Isa::widen_i8(stored);
    }
  }

  static KB_INLINE V words(const char* from) { return widen(load<Stored>(from)); }

  // Reads nothing past `bytes`, and gives zeros there.
  static KB_INLINE V words(const char* from, int64_t bytes) {
    return widen(Isa::template load_part<Stored>(from, least(bytes, kStoredVectorBytes)));
  }

  // `Count` words, repeated to fill a vector.
  template <int Count>
  static KB_INLINE V repeated(const char* from) {
    constexpr int kUnit = Count * kStoredWordBytes;
    if constexpr (kUnit == kStoredVectorBytes) {
      return words(from);
    } else if constexpr (kUnit <= 8) {
      using Unit = Unsigned<kUnit>;
      return widen((Stored)(Vector<Unit, kStoredVectorBytes>{} + load<Unit>(from)));
    } else {
      return widen(Isa::template repeat<Stored, kUnit>(from));
    }
  }
};

// Words that are already in the arithmetic's own form.
template <class Math>
using Words = Format<Math, Math::kWordDepth == 4   ? Element::i8
                           : Math::kWordDepth == 2 ? Element::bf16
                           : Math::kWordBytes == 4 ? Element::f32
                                                   : Element::f64>;

}  // namespace
}  // namespace kb::native
