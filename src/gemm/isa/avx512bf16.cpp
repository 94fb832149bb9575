#include "gemm/isa/avx512.h"
#include "gemm/kernels/family.h"

namespace kb::gemm {
namespace {

using U16 = Vector<uint16_t, 64>;

// Both instructions treat subnormal values as zero.
struct Avx512Bf16 : Avx512 {
  static KB_INLINE Half narrow_bf16(F32 floats) { return (Half)_mm512_cvtneps_pbh(floats); }
  static KB_INLINE U32 narrow_two_bf16(F32 first, F32 second) {
    return (U32)_mm512_cvtne2ps_pbh(second, first);
  }
};

struct Bf16Pairs : Arithmetic<Avx512Bf16, float, 2> {
  static KB_INLINE V multiply_add(V acc, V a, V b) {
    return _mm512_dpbf16_ps(acc, (__m512bh)a, (__m512bh)b);
  }
};

// Every 8-bit float is a normal bf16. Its bits move into place, and an addition mends the exponent.
// Only the 8 least and the 8 greatest magnitudes can need another addend, which is looked up.
template <>
class Widen<Bf16Pairs, kAnyFp8> {
 public:
  KB_INLINE explicit Widen(Dtype type) {
    const Fp8Codec codec = codec_of(type);
    shift_ = all(codec.shift() - 16);
    kept_ = all(0x8000 | 0x7f << (codec.shift() - 16));
    lone_nan_ = all(codec.has_minus_zero() ? 0x100 : 0xff80);
    const auto addends_of = [&](I32 bits) __attribute__((always_inline)) {
      const auto addends = ((I32)codec.widen<Avx512::F32>(bits) - (bits << codec.shift())) >> 16;
      return (U16)_mm512_zextsi256_si512(_mm512_cvtepi32_epi16((__m512i)addends));
    };
    addends_ = addends_of(I32{120, 121, 122, 123, 124, 125, 126, 127, 0, 1, 2, 3, 4, 5, 6, 7});
    usual_addend_ = all(addends_of(I32{} + 64)[0]);
  }

  KB_INLINE U16 operator()(Avx512::Half stored) const {
    const auto bits = (U16)Avx512::widen_i8(stored);
    const auto index = (__m512i)(bits + 8);
    const auto addend = (U16)_mm512_mask_permutexvar_epi16(
        (__m512i)usual_addend_, _mm512_testn_epi16_mask(index, _mm512_set1_epi16(0x70)), index,
        (__m512i)addends_);
    return bits == lone_nan_ ? lone_nan_ | 1 : (bits << shift_ & kept_) + addend;
  }

 private:
  using I32 = Vector<int32_t, 64>;
  static KB_INLINE U16 all(int bits) { return (U16)_mm512_set1_epi16(static_cast<int16_t>(bits)); }

  U16 shift_, kept_, lone_nan_, addends_, usual_addend_;
};

constexpr Family kFamilies[] = {family_of<Bf16Pairs, Dtype::bf16>("bf16"),
                                family_of<Bf16Pairs, kAnyFp8, both_fp8>("f8bf16")};

}  // namespace

extern constexpr KernelTable avx512bf16_kernels = table_of<Avx512>(kFamilies);

}  // namespace kb::gemm
