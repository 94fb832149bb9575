#include "formats/format.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace kb {
namespace {

// A floating-point type of one or two bytes.
class SmallFloat {
 public:
  explicit SmallFloat(Dtype type)
      : layout_(facts_of(type).layout), sign_(1U << (8 * size_of(type) - 1)) {}

  unsigned largest_bits() const {
    if (layout_.specials == Specials::ieee) return sign_ - unit() - 1;
    return layout_.specials == Specials::one_nan ? sign_ - 2 : sign_ - 1;
  }

  double decode(unsigned bits) const {
    const unsigned magnitude = bits & ~sign_;
    if (bits == nan_bits()) return NAN;
    const unsigned field = magnitude / unit();
    double value =
        std::ldexp(magnitude % unit() + (field > 0 ? unit() : 0),
                   std::max<int>(field, 1) - layout_.exponent_bias - layout_.fraction_bits);
    if (magnitude > largest_bits()) {
      value = magnitude == overflow_bits() && has_infinity() ? INFINITY : NAN;
    }
    return bits >= sign_ ? -value : value;
  }

  unsigned encode(double value) const {
    if (std::isnan(value)) return nan_bits();
    const unsigned sign = std::signbit(value) ? sign_ : 0;
    const double magnitude = std::min(std::abs(value), 2 * decode(largest_bits()));
    // Subnormals have the exponent of the least normal value.
    const int exponent =
        std::max(magnitude > 0 ? std::ilogb(magnitude) : -DBL_MAX_EXP, 1 - layout_.exponent_bias);
    const double units = std::nearbyint(std::ldexp(magnitude, layout_.fraction_bits - exponent));
    const unsigned bits =
        (exponent + layout_.exponent_bias - 1) * unit() + static_cast<unsigned>(units);
    if (bits > largest_bits()) return sign | overflow_bits();
    return bits == 0 && layout_.specials == Specials::no_minus_zero ? 0 : sign | bits;
  }

 private:
  using Specials = FloatLayout::Specials;

  unsigned unit() const { return 1U << layout_.fraction_bits; }
  bool has_infinity() const { return layout_.specials == Specials::ieee; }
  unsigned overflow_bits() const { return largest_bits() + 1; }
  unsigned nan_bits() const {
    return layout_.specials == Specials::no_minus_zero ? sign_ : sign_ - 1;
  }

  FloatLayout layout_;
  unsigned sign_;
};

template <class T>
T element_at(const void* data, int64_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void set_element(void* data, int64_t index, T value) {
  std::memcpy(static_cast<char*>(data) + index * sizeof(T), &value, sizeof(T));
}

}  // namespace

double Format::decode(const void* data, int64_t index) const {
  switch (type) {
    case Dtype::i8:
      return element_at<int8_t>(data, index);
    case Dtype::u8:
      return element_at<uint8_t>(data, index);
    case Dtype::i32:
      return element_at<int32_t>(data, index);
    case Dtype::f32:
      return element_at<float>(data, index);
    case Dtype::f64:
      return element_at<double>(data, index);
    default:
      return SmallFloat(type).decode(is_fp8(type) ? element_at<uint8_t>(data, index)
                                                  : element_at<uint16_t>(data, index));
  }
}

void Format::encode(double value, void* data, int64_t index) const {
  if (type == Dtype::f32) return set_element(data, index, static_cast<float>(value));
  if (type == Dtype::f64) return set_element(data, index, value);
  const auto bits = is_integer(type) ? static_cast<uint32_t>(static_cast<int64_t>(value))
                                     : SmallFloat(type).encode(value);
  if (size_of(type) == 1) return set_element<uint8_t>(data, index, bits);
  size_of(type) == 2 ? set_element<uint16_t>(data, index, bits) : set_element(data, index, bits);
}

double Format::nearest(double value) const {
  char stored[sizeof value];
  encode(value, stored, 0);
  return decode(stored, 0);
}

double Format::largest() const {
  if (is_integer(type)) return std::ldexp(1, 8 * size_of(type) - (type == Dtype::u8 ? 0 : 1)) - 1;
  if (size_of(type) > 2) return type == Dtype::f32 ? FLT_MAX : DBL_MAX;
  const SmallFloat small(type);
  return small.decode(small.largest_bits());
}

}  // namespace kb
