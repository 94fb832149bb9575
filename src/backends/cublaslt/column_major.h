#pragma once

#include <cstdint>

#include "problems/problem.h"

// The layout arithmetic of the cublaslt backend, apart from CUDA so that any machine can test it.
namespace kb {

// As stored, without padding: the leading dimension is `rows`.
struct ColumnMajorMatrix {
  int64_t rows;
  int64_t columns;
  bool transposed;

  int64_t elements() const { return rows * columns; }  // Also the stride within a batch.
};

// Row-major memory read as column-major is the transpose, and C' = op(B)' op(A)'. So our B is the
// library's first operand, our A its second, and nothing moves.
struct ColumnMajorGemm {
  ColumnMajorMatrix first;
  ColumnMajorMatrix second;
  ColumnMajorMatrix result;
};
ColumnMajorGemm column_major(const Problem& problem);

// The alignment in bytes, up to 256, that every matrix of a batch has if the first has 256.
int64_t batch_alignment(const ColumnMajorMatrix& matrix, Dtype dtype, int64_t batch);

// The nearest problem that int8 tensor cores take: layout NT, with N and K rounded up.
Problem tensor_core_form(const Problem& problem);

// How to read one operand as `rows` runs of K values, to copy it into that form.
struct OperandRuns {
  int64_t rows;
  int64_t padded_rows;
  int64_t row_stride;
  int64_t k_stride;
  bool has_form;  // It needs no copy.
};
OperandRuns runs_of_a(const Problem& problem);
OperandRuns runs_of_b(const Problem& problem);

}  // namespace kb
