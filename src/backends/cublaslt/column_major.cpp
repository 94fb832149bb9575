#include "backends/cublaslt/column_major.h"

#include <numeric>

namespace kb {
namespace {

// They need multiples of 4, and are fastest on multiples of 16.
int64_t padded_for_tensor_cores(int64_t size) { return (size + 15) / 16 * 16; }

OperandRuns operand_runs(int64_t rows, int64_t padded_rows, int64_t k, bool k_is_contiguous) {
  return {rows, padded_rows, k_is_contiguous ? k : 1, k_is_contiguous ? 1 : rows,
          k_is_contiguous && rows == padded_rows && k == padded_for_tensor_cores(k)};
}

}  // namespace

ColumnMajorGemm column_major(const Problem& p) {
  return {.first = p.b.transposed ? ColumnMajorMatrix{p.k, p.n, true}
                                  : ColumnMajorMatrix{p.n, p.k, false},
          .second = p.a.transposed ? ColumnMajorMatrix{p.m, p.k, true}
                                   : ColumnMajorMatrix{p.k, p.m, false},
          .result = {p.n, p.m, false}};
}

int64_t batch_alignment(const ColumnMajorMatrix& matrix, Dtype dtype, int64_t batch) {
  return batch == 1 ? 256 : std::gcd<int64_t>(256, matrix.elements() * size_of(dtype));
}

Problem tensor_core_form(const Problem& problem) {
  Problem form = problem;
  form.n = padded_for_tensor_cores(problem.n);
  form.k = padded_for_tensor_cores(problem.k);
  form.a.transposed = false;
  form.b.transposed = true;
  return form;
}

OperandRuns runs_of_a(const Problem& p) { return operand_runs(p.m, p.m, p.k, !p.a.transposed); }

OperandRuns runs_of_b(const Problem& p) {
  return operand_runs(p.n, padded_for_tensor_cores(p.n), p.k, p.b.transposed);
}

}  // namespace kb
