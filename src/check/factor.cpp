#include "check/factor.h"

#include <cstring>

#include "check/scalars.h"

namespace kb {
namespace {

// What negates a float, or complements an integer.
template <class Bits>
Bits flip_of(Format format) {
  return is_integer(format.type) ? ~Bits{0} : Bits{1} << (8 * sizeof(Bits) - 1);
}

}  // namespace

std::vector<std::byte> random_values(Format format, int64_t count, double limit, Random& random) {
  std::vector<std::byte> bytes(format.bytes_of(count));
  with_scalar(format.type, [&]<class Scalar>(Scalar) {
    auto* const values = reinterpret_cast<Scalar*>(bytes.data());
    if constexpr (std::is_integral_v<Scalar>) {
      const double middle = std::is_signed_v<Scalar> ? 0 : limit;
      for (int64_t i = 0; i < count; ++i) {
        values[i] = static_cast<Scalar>(std::floor(random.signed_unit() * limit) + middle);
      }
    } else {
      // Zeros and subnormals, f16's among them, run at another speed on some hardware.
      const double least = std::min(std::max(least_normal(format.type), 0x1p-14), limit / 2);
      for (int64_t i = 0; i < count; ++i) {
        double value = 0;
        while (std::abs(value) < least) value = random.signed_unit() * limit;
        values[i] = scalar_from<Scalar>(value);
      }
    }
  });
  return bytes;
}

Factor::Factor(Shape shape, Random& random) : shape_(std::move(shape)) {
  const View& view = shape_.view;
  kinds_.resize(view.matrices * view.rows);
  const int64_t sets = shape_.sets;
  random_lines_ = std::min(shape_.period * std::max<int64_t>(sets, 1), std::ssize(kinds_));
  const int64_t period = shape_.period =
      std::min(shape_.period, sets > 0 ? view.rows : random_lines_);
  values_ = random_values(view.format, random_lines_ * view.columns, shape_.limit, random);
  for (int64_t line = 0; line < std::ssize(kinds_); ++line) {
    const int64_t random_line =
        sets == 0 ? line % period : line % view.rows % period + line / view.rows % sets * period;
    kinds_[line] = 2 * random_line + (random.next() >> 63);
  }
}

double Factor::opposite_of_zero() const {
  const Dtype dtype = shape_.view.format.type;
  return dtype == Dtype::u8 ? 255 : is_integer(dtype) ? -1 : 0;
}

void Factor::decode(int64_t random_line, int64_t first, int64_t count, double* values) const {
  with_scalar(shape_.view.format.type, [&]<class Scalar>(Scalar) {
    const auto* const line =
        reinterpret_cast<const Scalar*>(values_.data()) + random_line * shape_.view.columns + first;
#pragma omp simd
    for (int64_t k = 0; k < count; ++k) values[k] = value_of(line[k]);
  });
}

template <class Bits>
void Factor::write_values(int64_t row, Bits* out) const {
  const auto* const values = reinterpret_cast<const Bits*>(values_.data());
  const Bits flip = flip_of<Bits>(shape_.view.format);
  const int64_t depth = shape_.view.columns;
  if (!shape_.view.transposed) {
    const Bits* const line = values + kinds_[row] / 2 * depth;
    const Bits mask = kinds_[row] % 2 == 1 ? flip : 0;
#pragma omp simd
    for (int64_t k = 0; k < depth; ++k) out[k] = line[k] ^ mask;
    return;
  }
  const int64_t lines = shape_.view.rows;
  const uint8_t* const kinds = kinds_of(row / depth);
  int64_t done = std::min(lines, shape_.period);
  const Bits* const column = values + row % depth;
  for (int64_t i = 0; i < done; ++i) out[i] = column[kinds[i] / 2 * depth];
  for (; done < lines; done *= 2) {
    std::memcpy(out + done, out, std::min(done, lines - done) * sizeof(Bits));
  }
#pragma omp simd
  for (int64_t i = 0; i < lines; ++i) out[i] ^= flip & -static_cast<Bits>(kinds[i] & 1);
}

void Factor::write_row(int64_t row, std::byte* out) const {
  const View& view = shape_.view;
  int64_t written = 0;
  if (shape_.groups.empty() || shape_.groups[row / view.stored_rows()] > 0) {
    with_bits(view.format.type,
              [&]<class Bits>(Bits) { write_values(row, reinterpret_cast<Bits*>(out)); });
    written = view.format.bytes_of(view.stored_columns());
  }
  std::fill(out + written, out + row_bytes(), filler_of(view.format));
}

void Factor::write_line(int64_t line, std::byte* operand) const {
  const View& view = shape_.view;
  std::byte* const start = operand + view.offset(line / view.rows, line % view.rows, 0);
  with_bits(view.format.type, [&]<class Bits>(Bits) {
    auto* const out = reinterpret_cast<Bits*>(start);
    if (!view.transposed) return write_values(line, out);
    const int64_t depth = view.columns;
    const int64_t stride = view.column_stride();
    const Bits* const values =
        reinterpret_cast<const Bits*>(values_.data()) + kinds_[line] / 2 * depth;
    const Bits mask = kinds_[line] % 2 == 1 ? flip_of<Bits>(view.format) : 0;
    for (int64_t k = 0; k < depth; ++k) out[k * stride] = values[k] ^ mask;
  });
}

}  // namespace kb
