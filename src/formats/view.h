#pragma once

#include <cstdint>

#include "formats/format.h"

namespace kb {

// Where the elements of an operand lie. Rows and columns are those that the product sees, after any
// transposition. Its matrices follow each other, and every stored row has its padding, the last
// too.
struct View {
  Format format;
  int64_t rows = 1;
  int64_t columns = 1;
  bool transposed = false;  // Stored as columns x rows.
  int64_t padding = 0;      // Elements after each stored row.
  int64_t matrices = 1;     // A lone matrix serves every product of a batch.

  int64_t stored_rows() const { return transposed ? columns : rows; }
  int64_t stored_columns() const { return transposed ? rows : columns; }
  int64_t leading_dimension() const { return stored_columns() + padding; }

  // In elements.
  int64_t row_stride() const { return transposed ? 1 : leading_dimension(); }
  int64_t column_stride() const { return transposed ? leading_dimension() : 1; }
  int64_t matrix_stride() const { return matrices == 1 ? 0 : stored_rows() * leading_dimension(); }
  int64_t index(int64_t matrix, int64_t row, int64_t column) const {
    return matrix * matrix_stride() + row * row_stride() + column * column_stride();
  }

  // In bytes.
  int64_t offset(int64_t matrix, int64_t row, int64_t column) const {
    return format.bytes_of(index(matrix, row, column));
  }
  int64_t bytes() const { return format.bytes_of(matrices * stored_rows() * leading_dimension()); }

  // The same memory, with rows and columns exchanged.
  View transpose() const { return {format, columns, rows, !transposed, padding, matrices}; }
};

}  // namespace kb
