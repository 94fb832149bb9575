#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "check/random.h"
#include "formats/dtype.h"

namespace kb {

// The content of one operand, seen as lines along K: the rows of op(A) or the columns of op(B).
// Line i repeats random line (i mod period), negated or not at random. The product then has few
// distinct values, so that every element can have a reference. Integers are complemented rather
// than negated, which keeps -128 in play.
class Factor {
 public:
  struct Shape {
    Dtype dtype;
    int64_t batch;
    int64_t lines;  // In one matrix of the batch.
    int64_t depth;
    int64_t period;           // Under 128.
    bool lines_are_rows;      // As stored.
    double limit;             // Values are uniform in [-limit, limit).
    bool same_phase = false;  // Every matrix of the batch starts at random line 0.
  };

  Factor(const Shape& shape, Random& random);

  const Shape& shape() const { return shape_; }
  // Lines of one kind are equal. Kind 2p is random line p, and kind 2p + 1 its opposite.
  int64_t kinds() const { return 2 * shape_.period; }
  int64_t kind_of(int64_t line) const { return kinds_[line]; }  // Numbered through the batch.
  void negate(int64_t line) { kinds_[line] ^= 1; }
  void decode(int64_t random_line, int64_t first, int64_t count, double* values) const;

  // The operand as stored, all matrices of the batch in turn.
  int64_t rows() const {
    return shape_.batch * (shape_.lines_are_rows ? shape_.lines : shape_.depth);
  }
  int64_t row_bytes() const {
    return (shape_.lines_are_rows ? shape_.depth : shape_.lines) * size_of(shape_.dtype);
  }
  void write_row(int64_t row, std::byte* out) const;
  void write_line(int64_t line, std::byte* operand) const;

 private:
  Shape shape_;
  std::vector<std::byte> random_lines_;
  std::vector<uint8_t> kinds_;
};

}  // namespace kb
