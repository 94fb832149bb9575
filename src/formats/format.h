#pragma once

#include <cstdint>

#include "formats/dtype.h"

namespace kb {

// How the values of a matrix are stored. Code that is not a kernel asks the format for sizes and
// values, and does not assume that an element has bytes of its own.
struct Format {
  Dtype type;

  constexpr Format(Dtype element = Dtype::f32) : type(element) {}

  constexpr int64_t bytes_of(int64_t elements) const { return elements * size_of(type); }

  // One value at a time, exactly and slowly. Floats are rounded to nearest even, and overflow to
  // infinity or, in a type that has none, to NaN. Integers wrap around.
  double decode(const void* data, int64_t index) const;
  void encode(double value, void* data, int64_t index) const;
  double nearest(double value) const;  // What encoding leaves of it.
  double largest() const;              // Finite value.

  bool operator==(const Format&) const = default;
};

}  // namespace kb
