#include "check/factor.h"

#include <cstring>

#include "check/scalars.h"

namespace kb {
namespace {

template <class Scalar>
Scalar random_scalar(Random& random, double limit) {
  if constexpr (std::is_integral_v<Scalar>) {
    return static_cast<Scalar>(std::floor(random.signed_unit() * limit));
  } else {
    // Zeros and f16's subnormals run at another speed on some hardware.
    double value = 0;
    while (std::abs(value) < 0x1p-14) value = random.signed_unit() * limit;
    return scalar_from<Scalar>(value);
  }
}

// What negates a float, or complements an integer.
template <class Bits>
constexpr Bits kFlip = sizeof(Bits) == 1 ? 0xFF : Bits{1} << (8 * sizeof(Bits) - 1);

// Calls `visit` with an unsigned integer as wide as `dtype`.
template <class Visit>
void with_bits(Dtype dtype, Visit visit) {
  if (size_of(dtype) == 1) return visit(uint8_t{});
  if (size_of(dtype) == 2) return visit(uint16_t{});
  if (size_of(dtype) == 4) return visit(uint32_t{});
  visit(uint64_t{});
}

template <class Bits>
void write_row_as(const Factor::Shape& shape, const Bits* random_lines, const uint8_t* kinds,
                  int64_t row, Bits* out) {
  constexpr Bits flip = kFlip<Bits>;
  const int64_t depth = shape.depth;
  if (shape.lines_are_rows) {
    const Bits* const line = random_lines + kinds[row] / 2 * depth;
    const Bits mask = kinds[row] % 2 == 1 ? flip : 0;
#pragma omp simd
    for (int64_t k = 0; k < depth; ++k) out[k] = line[k] ^ mask;
    return;
  }
  const int64_t lines = shape.lines;
  const int64_t first = row / depth * lines;
  int64_t done = std::min(lines, shape.period);
  const Bits* const column = random_lines + row % depth;
  for (int64_t i = 0; i < done; ++i) out[i] = column[kinds[first + i] / 2 * depth];
  for (; done < lines; done *= 2) {
    std::memcpy(out + done, out, std::min(done, lines - done) * sizeof(Bits));
  }
#pragma omp simd
  for (int64_t i = 0; i < lines; ++i) out[i] ^= flip & -static_cast<Bits>(kinds[first + i] & 1);
}

}  // namespace

Factor::Factor(const Shape& shape, Random& random)
    : shape_(shape), kinds_(shape.batch * shape.lines) {
  shape_.period = std::min(shape.period, shape.batch * shape.lines);
  const int64_t count = shape_.period * shape.depth;
  random_lines_.resize(count * size_of(shape.dtype));
  with_scalar(shape.dtype, [&]<class Scalar>(Scalar) {
    auto* const values = reinterpret_cast<Scalar*>(random_lines_.data());
    for (int64_t i = 0; i < count; ++i) values[i] = random_scalar<Scalar>(random, shape.limit);
  });
  for (int64_t line = 0; line < std::ssize(kinds_); ++line) {
    const int64_t phase = shape.same_phase ? line % shape.lines : line;
    kinds_[line] = 2 * (phase % shape_.period) + (random.next() >> 63);
  }
}

void Factor::decode(int64_t random_line, int64_t first, int64_t count, double* values) const {
  with_scalar(shape_.dtype, [&]<class Scalar>(Scalar) {
    const auto* const line =
        reinterpret_cast<const Scalar*>(random_lines_.data()) + random_line * shape_.depth + first;
#pragma omp simd
    for (int64_t k = 0; k < count; ++k) values[k] = value_of(line[k]);
  });
}

void Factor::write_row(int64_t row, std::byte* out) const {
  with_bits(shape_.dtype, [&]<class Bits>(Bits) {
    write_row_as(shape_, reinterpret_cast<const Bits*>(random_lines_.data()), kinds_.data(), row,
                 reinterpret_cast<Bits*>(out));
  });
}

void Factor::write_line(int64_t line, std::byte* operand) const {
  if (shape_.lines_are_rows) return write_row(line, operand + line * row_bytes());
  with_bits(shape_.dtype, [&]<class Bits>(Bits) {
    const int64_t lines = shape_.lines;
    const int64_t depth = shape_.depth;
    const Bits* const values =
        reinterpret_cast<const Bits*>(random_lines_.data()) + kinds_[line] / 2 * depth;
    const Bits mask = kinds_[line] % 2 == 1 ? kFlip<Bits> : 0;
    Bits* const column =
        reinterpret_cast<Bits*>(operand) + line / lines * lines * depth + line % lines;
    for (int64_t k = 0; k < depth; ++k) column[k * lines] = values[k] ^ mask;
  });
}

}  // namespace kb
