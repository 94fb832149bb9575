#include "backends/cblas/routines.h"

#include <algorithm>
#include <climits>
#include <vector>

namespace kb {
namespace {

// In these, `Scalar` is the type of alpha and beta.

template <class Scalar>
FoundRoutine bind_gemm(const BlasLibrary& library, const Problem& p, const std::string& symbol) {
  auto* const gemm =
      library.find<void(int, int, int, BlasInt, BlasInt, BlasInt, Scalar, const void*, BlasInt,
                        const void*, BlasInt, Scalar, void*, BlasInt)>(symbol);
  const auto call = [gemm, s = BlasShape(p)](const Operands& x, std::byte*) {
    gemm(kRowMajor, s.trans_a, s.trans_b, s.m, s.n, s.k, s.alpha, x.a, s.lda, x.b, s.ldb, s.beta,
         x.c, s.ldc);
  };
  return Routine{{symbol}, call};
}

template <class Scalar>
FoundRoutine bind_gemv(const BlasLibrary& library, const Problem& p, const std::string& symbol) {
  auto* const gemv = library.find<void(int, int, BlasInt, BlasInt, Scalar, const void*, BlasInt,
                                       const void*, BlasInt, Scalar, void*, BlasInt)>(symbol);
  if (gemv == nullptr) return {};
  // A row times B is the transpose of B times a column.
  const bool a_is_matrix = p.n == 1;
  const View matrix = a_is_matrix ? p.a_view() : p.b_view().transpose();
  const BlasInt in_step = a_is_matrix ? p.b_view().row_stride() : p.a_view().column_stride();
  const BlasInt out_step = a_is_matrix ? p.c_view().row_stride() : 1;
  const auto call = [=, alpha = p.alpha, beta = p.beta](const Operands& x, std::byte*) {
    gemv(kRowMajor, transpose_code(matrix.transposed), matrix.stored_rows(),
         matrix.stored_columns(), alpha, a_is_matrix ? x.a : x.b, matrix.leading_dimension(),
         a_is_matrix ? x.b : x.a, in_step, beta, x.c, out_step);
  };
  return Routine{{symbol}, call};
}

template <class Scalar>
FoundRoutine bind_batch(const BlasLibrary& library, const Problem& p, const std::string& symbol) {
  auto* const gemm = library.find<void(int, int, int, BlasInt, BlasInt, BlasInt, Scalar,
                                       const void*, BlasInt, BlasInt, const void*, BlasInt, BlasInt,
                                       Scalar, void*, BlasInt, BlasInt, BlasInt)>(symbol);
  const BlasInt a = p.a_view().matrix_stride(), b = p.b_view().matrix_stride(),
                c = p.c_view().matrix_stride();
  if (gemm == nullptr || std::max({a, b, c}) > INT_MAX / p.batch) return {};
  const auto call = [=, s = BlasShape(p), batch = p.batch](const Operands& x, std::byte*) {
    gemm(kRowMajor, s.trans_a, s.trans_b, s.m, s.n, s.k, s.alpha, x.a, s.lda, a, x.b, s.ldb, b,
         s.beta, x.c, s.ldc, c, batch);
  };
  return Routine{{symbol}, call};
}

}  // namespace

std::string gemm_symbol(const BlasLibrary& library, Dtype dtype) {
  // Not cblas_hgemm, which accumulates in f16.
  constexpr std::pair<Dtype, const char*> kSymbols[] = {{Dtype::f32, "cblas_sgemm"},
                                                        {Dtype::f64, "cblas_dgemm"},
                                                        {Dtype::bf16, "cblas_sbgemm"},
                                                        {Dtype::bf16, "cblas_gemm_bf16bf16f32"},
                                                        {Dtype::f16, "cblas_gemm_f16f16f32"},
                                                        {Dtype::f16, "cblas_shgemm"},
                                                        {Dtype::f8e4m3, "cblas_gemm_e4m3e4m3f32"},
                                                        {Dtype::f8e5m2, "cblas_gemm_e5m2e5m2f32"},
                                                        {Dtype::i8, "cblas_gemm_s8u8s32"},
                                                        {Dtype::u8, "cblas_gemm_s8u8s32"}};
  // In that version, "sh" meant bf16.
  if (dtype == Dtype::f16 && library.name().starts_with("OpenBLAS 0.3.10")) return "";
  for (const auto& [type, symbol] : kSymbols) {
    if (type == dtype && library.find<void()>(symbol) != nullptr) return symbol;
  }
  return "";
}

FoundRoutine find_gemm(const BlasLibrary& library, const Problem& p) {
  const std::string symbol = gemm_symbol(library, p.dtype());
  if (symbol.empty() || is_integer(p.dtype()) || p.result() != p.accumulator()) return {};
  return (p.dtype() == Dtype::f64 ? bind_gemm<double> : bind_gemm<float>)(library, p, symbol);
}

FoundRoutine find_gemv(const BlasLibrary& library, const Problem& p) {
  if ((p.m > 1 && p.n > 1) || p.result() != p.accumulator()) return {};
  if (p.dtype() == Dtype::f64) return bind_gemv<double>(library, p, "cblas_dgemv");
  if (p.dtype() == Dtype::f32) return bind_gemv<float>(library, p, "cblas_sgemv");
  if (p.dtype() == Dtype::bf16) return bind_gemv<float>(library, p, "cblas_sbgemv");
  return {};
}

FoundRoutine find_strided_batch(const BlasLibrary& library, const Problem& p) {
  if (p.batch == 1) return {};
  if (p.dtype() == Dtype::f64) return bind_batch<double>(library, p, "cblas_dgemm_batch_strided");
  if (p.dtype() == Dtype::f32) return bind_batch<float>(library, p, "cblas_sgemm_batch_strided");
  return {};
}

}  // namespace kb
