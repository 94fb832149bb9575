#pragma once

#include <cstdint>

#include "problems/problem.h"

// The layout arithmetic of the cublaslt backend, apart from CUDA so that any machine can test it.
namespace kb {

// As stored. Its steps are in elements.
struct ColumnMajorMatrix {
  Dtype type;
  int64_t rows;
  int64_t columns;
  bool transposed;
  int64_t leading_dimension;
  int64_t batch_stride;
};

// Row-major memory read as column-major is the transpose, and C' = op(B)' op(A)'. So our B is the
// library's first operand, our A its second, and nothing moves.
struct ColumnMajorGemm {
  ColumnMajorMatrix first;
  ColumnMajorMatrix second;
  ColumnMajorMatrix result;
};
ColumnMajorGemm column_major(const Problem& problem);

// The alignment in bytes, up to 256, of all the matrices that the products begin at, if each
// operand has 256.
struct Alignments {
  int64_t a = 256, b = 256, c = 256;
};
Alignments alignments_of(const Problem& problem);

// The nearest problem that tensor cores take in i8 and fp8: layout NT, with N and K rounded up and
// rows that start at multiples of 16 bytes.
Problem tensor_core_form(const Problem& problem);

}  // namespace kb
