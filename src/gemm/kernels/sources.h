#pragma once

#include "gemm/epilogue/fp8.h"
#include "gemm/kernels/arithmetic.h"

namespace kb::gemm {
namespace {

// As a source's type, these stand for several. Which one is meant is said at run time.
inline constexpr Dtype kAnyFp8 = Dtype::f8e4m3;
inline constexpr Dtype kAnyByte = Dtype::u8;

KB_INLINE Fp8Codec codec_of(Dtype type) {
  static constexpr Fp8Codec kCodecs[] = {F8e4m3::kCodec, F8e5m2::kCodec, F8e4m3fnuz::kCodec,
                                         F8e5m2fnuz::kCodec};
  return kCodecs[static_cast<int>(type) - static_cast<int>(Dtype::f8e4m3)];
}

// Makes a vector of stored elements as wide as an arithmetic's.
template <class Math, Dtype Type>
struct Widen {
  using Isa = typename Math::Isa;
  KB_INLINE explicit Widen(Dtype /*type*/) {}

  KB_INLINE auto operator()(auto stored) const {
    if constexpr (Type == Dtype::f16) {
      return Isa::widen_f16(stored);
    } else if constexpr (Type == Dtype::bf16) {
      return Isa::widen_u16(stored) << 16;
    } else {
      return Isa::widen_i8(stored);
    }
  }
};

template <class Math>
struct Widen<Math, kAnyByte> {
  KB_INLINE explicit Widen(Dtype type) : kept(type == Dtype::u8 ? 0x00ff00ff : ~0U) {}
  KB_INLINE auto operator()(auto stored) const {
    return (typename Math::V)Math::Isa::widen_i8(stored) & kept;
  }
  uint32_t kept;
};

template <class Math>
struct Widen<Math, kAnyFp8> {
  using Floats = Vector<float, Math::Isa::kBytes>;
  KB_INLINE explicit Widen(Dtype type) : codec(codec_of(type)) {}
  KB_INLINE auto operator()(auto stored) const {
    return codec.widen<Floats>((lanes::Bits<Floats>)Math::Isa::widen_u8(stored));
  }
  Fp8Codec codec;
};

// Reads an operand as an arithmetic's words.
template <class ArithmeticType, Dtype Type>
class Source {
 public:
  using Math = ArithmeticType;
  using Isa = typename Math::Isa;
  using V = typename Math::V;
  static constexpr int kElementBytes = size_of(Type);
  static constexpr int kStoredWordBytes = kElementBytes * Math::kWordDepth;
  static constexpr int kStoredVectorBytes = kStoredWordBytes * Math::kLanes;
  static constexpr bool kWidens = kStoredWordBytes < Math::kWordBytes;

  KB_INLINE explicit Source(Dtype type = Type) : widen_(type) {}

  KB_INLINE V words(const char* from) const { return widen(load<Stored>(from)); }

  // Reads nothing past `bytes`, and gives zeros there.
  KB_INLINE V words(const char* from, int64_t bytes) const {
    return widen(Isa::template load_part<Stored>(from, least(bytes, kStoredVectorBytes)));
  }

  // `Count` words, repeated to fill a vector.
  template <int Count>
  KB_INLINE V repeated(const char* from) const {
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

 private:
  using Stored = Vector<uint8_t, kStoredVectorBytes>;

  KB_INLINE V widen(Stored stored) const {
    if constexpr (kWidens) {
      return (V)widen_(stored);
    } else {
      return (V)stored;
    }
  }

  Widen<Math, Type> widen_;
};

// Words that are already in the arithmetic's own form.
template <class Math>
using Words = Source<Math, Math::kWordDepth == 4   ? Dtype::i8
                           : Math::kWordDepth == 2 ? Dtype::bf16
                           : Math::kWordBytes == 4 ? Dtype::f32
                                                   : Dtype::f64>;

}  // namespace
}  // namespace kb::gemm
