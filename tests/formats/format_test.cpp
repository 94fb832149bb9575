#include "formats/format.h"

#include <bit>
#include <cmath>

#include "program.h"

namespace kb {
namespace {

// From IEEE 754, the OCP specification of 8-bit floats, and ONNX's description of the fnuz types.
struct KnownFloat {
  Dtype dtype;
  unsigned one;  // Its bits.
  double least_subnormal;
  double least_normal;
  double largest;
  int nans;
  bool has_infinity;
};
constexpr KnownFloat kKnownFloats[] = {
    {Dtype::f16, 0x3C00, 0x1p-24, 0x1p-14, 65504, 2046, true},
    {Dtype::bf16, 0x3F80, 0x1p-133, 0x1p-126, 0x1.FEp127, 254, true},
    {Dtype::f8e4m3, 0x38, 0x1p-9, 0x1p-6, 448, 2, false},
    {Dtype::f8e5m2, 0x3C, 0x1p-16, 0x1p-14, 57344, 6, true},
    {Dtype::f8e4m3fnuz, 0x40, 0x1p-10, 0x1p-7, 240, 1, false},
    {Dtype::f8e5m2fnuz, 0x40, 0x1p-17, 0x1p-15, 57344, 1, false},
};

void PrintTo(const KnownFloat& known, std::ostream* out) { *out << name_of(known.dtype); }

double decoded(Format format, uint64_t bits) { return format.decode(&bits, 0); }

uint64_t encoded(Format format, double value) {
  uint64_t bits = 0;
  format.encode(value, &bits, 0);
  return bits;
}

class SmallFloats : public testing::TestWithParam<KnownFloat> {
 protected:
  const KnownFloat known_ = GetParam();
  const Format format_ = known_.dtype;
  const unsigned sign_ = 1U << (8 * format_.bytes_of(1) - 1);
};

TEST_P(SmallFloats, EveryPatternHasItsValue) {
  // The values in order, by steps that double at each power of two above the least normal.
  unsigned bits = 0;
  for (double value = 0, step = known_.least_subnormal; value <= known_.largest; value += step) {
    ASSERT_EQ(decoded(format_, bits), value) << bits;
    ASSERT_EQ(encoded(format_, value), bits);
    if (bits > 0) {
      ASSERT_EQ(decoded(format_, sign_ | bits), -value) << bits;
      ASSERT_EQ(encoded(format_, -value), sign_ | bits);
    }
    if (value > known_.least_normal && value == std::ldexp(1, std::ilogb(value))) step *= 2;
    ++bits;
  }
  EXPECT_EQ(decoded(format_, known_.one), 1);
  EXPECT_EQ(format_.largest(), known_.largest);

  int nans = 0;
  int infinities = 0;
  for (bits = 0; bits < 2 * sign_; ++bits) {
    nans += std::isnan(decoded(format_, bits)) ? 1 : 0;
    infinities += std::isinf(decoded(format_, bits)) ? 1 : 0;
  }
  EXPECT_EQ(nans, known_.nans);
  EXPECT_EQ(infinities, known_.has_infinity ? 2 : 0);
}

TEST_P(SmallFloats, RoundsToNearestEvenBetweenAllNeighbours) {
  for (unsigned bits = 0; decoded(format_, bits) < known_.largest; ++bits) {
    const double tie = (decoded(format_, bits) + decoded(format_, bits + 1)) / 2;
    ASSERT_EQ(encoded(format_, std::nextafter(tie, 0)), bits);
    ASSERT_EQ(encoded(format_, tie), bits + bits % 2);
    ASSERT_EQ(encoded(format_, std::nextafter(tie, HUGE_VAL)), bits + 1);
    ASSERT_EQ(format_.nearest(-tie), -decoded(format_, bits + bits % 2));
  }
}

TEST_P(SmallFloats, OverflowsToInfinityOrElseToNan) {
  const double step = known_.largest - decoded(format_, encoded(format_, known_.largest) - 1);
  EXPECT_EQ(format_.nearest(known_.largest + 0.49 * step), known_.largest);
  for (const double value : {known_.largest + 0.51 * step, -1e300, HUGE_VAL}) {
    const double stored = format_.nearest(value);
    EXPECT_TRUE(known_.has_infinity ? stored == value * HUGE_VAL : std::isnan(stored)) << value;
  }
  EXPECT_TRUE(std::isnan(format_.nearest(NAN)));
  // Where the pattern of -0 is the NaN, there is one zero.
  EXPECT_EQ(encoded(format_, -1e-300), known_.nans == 1 ? 0 : sign_);
}

INSTANTIATE_TEST_SUITE_P(Format, SmallFloats, testing::ValuesIn(kKnownFloats),
                         testing::PrintToStringParamName());

TEST(Format, BytesAreSignedOrNotAndWrapAround) {
  for (unsigned bits = 0; bits < 256; ++bits) {
    EXPECT_EQ(decoded(Dtype::u8, bits), bits);
    EXPECT_EQ(decoded(Dtype::i8, bits), std::bit_cast<int8_t>(static_cast<uint8_t>(bits)));
    EXPECT_EQ(encoded(Dtype::u8, bits + 512.0), bits);
    EXPECT_EQ(encoded(Dtype::i8, bits - 256.0), bits);
  }
  EXPECT_EQ(Format(Dtype::i32).nearest(0x1p31), -0x1p31);
  EXPECT_EQ(Format(Dtype::u8).largest(), 255);
  EXPECT_EQ(Format(Dtype::i8).largest(), 127);
}

TEST(Format, AnElementLeavesItsNeighboursAlone) {
  for (const Format format : kOperandDtypes) {
    uint64_t memory[3] = {};
    format.encode(3, memory, 1);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(format.decode(memory, i), i == 1 ? 3 : 0);
  }
}

}  // namespace
}  // namespace kb
