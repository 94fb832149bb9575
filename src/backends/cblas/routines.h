#pragma once

#include <optional>

#include "backends/cblas/blas_library.h"
#include "backends/common/routine.h"

// Each of these binds a function of the library to a problem. It finds nothing if the library has
// none for the problem's operand and result types.
namespace kb {

using FoundRoutine = std::optional<Routine>;

inline constexpr int kRowMajor = 101;
constexpr int transpose_code(bool transposed) { return transposed ? 112 : 111; }

// A problem in the words of CBLAS.
struct BlasShape {
  explicit BlasShape(const Problem& p)
      : trans_a(transpose_code(p.a.transposed)),
        trans_b(transpose_code(p.b.transposed)),
        m(p.m),
        n(p.n),
        k(p.k),
        lda(p.a_view().leading_dimension()),
        ldb(p.b_view().leading_dimension()),
        ldc(p.c_view().leading_dimension()),
        alpha(p.alpha),
        beta(p.beta) {}

  int trans_a, trans_b;
  BlasInt m, n, k, lda, ldb, ldc;
  double alpha, beta;
};

// The name of the plain GEMM for a type, or empty.
std::string gemm_symbol(const BlasLibrary& library, Dtype dtype);

// For one product of floats.
FoundRoutine find_gemm(const BlasLibrary& library, const Problem& problem);
FoundRoutine find_gemv(const BlasLibrary& library, const Problem& problem);
// For a whole batch.
FoundRoutine find_strided_batch(const BlasLibrary& library, const Problem& problem);

}  // namespace kb
