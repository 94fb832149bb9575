#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "check/random.h"
#include "formats/view.h"

namespace kb {

// `count` values as stored, uniform in [-limit, limit), or for u8 in [0, 2 limit). Floats are zero
// or subnormal only if the limit leaves no other choice.
std::vector<std::byte> random_values(Format format, int64_t count, double limit, Random& random);

// The content of one input, seen as lines along K: the rows of op(A) or the columns of op(B).
// Line i repeats random line (i mod period), negated or not at random. The product then has few
// distinct values, so that every element can have a reference. Integers are complemented rather
// than negated, which keeps their whole range in play.
class Factor {
 public:
  struct Shape {
    View view;  // Its rows are the lines.
    int64_t period;
    double limit;  // As for random_values().
    // If not 0, the period starts anew in each matrix, and the matrices cycle through so many sets
    // of random lines. All sets together have under 128.
    int64_t sets = 0;
    std::vector<int64_t> groups;  // The matrix of an empty one holds only filler, as padding does.
  };

  Factor(Shape shape, Random& random);

  const Shape& shape() const { return shape_; }
  int64_t random_lines() const { return random_lines_; }
  // Lines of one kind are equal. Kind 2p is random line p, and kind 2p + 1 its opposite.
  int64_t kinds() const { return 2 * random_lines_; }
  const uint8_t* kinds_of(int64_t matrix) const { return &kinds_[first_line_of(matrix)]; }
  double opposite_of_zero() const;  // The opposite of x is this less x.
  void decode(int64_t random_line, int64_t first, int64_t count, double* values) const;

  // Lines are numbered through the matrices. A lone matrix stands for any.
  int64_t first_line_of(int64_t matrix) const {
    return shape_.view.matrices == 1 ? 0 : matrix * shape_.view.rows;
  }
  void negate(int64_t line) { kinds_[line] ^= 1; }
  void write_line(int64_t line, std::byte* operand) const;

  // The operand as stored, with its padding: one matrix after the other.
  int64_t rows() const { return shape_.view.matrices * shape_.view.stored_rows(); }
  int64_t row_bytes() const { return shape_.view.format.bytes_of(shape_.view.leading_dimension()); }
  void write_row(int64_t row, std::byte* out) const;

 private:
  template <class Bits>
  void write_values(int64_t row, Bits* out) const;

  Shape shape_;
  int64_t random_lines_;
  std::vector<std::byte> values_;
  std::vector<uint8_t> kinds_;
};

}  // namespace kb
