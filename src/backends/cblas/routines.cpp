#include "backends/cblas/routines.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <vector>

namespace kb {
namespace {

constexpr int kRowMajor = 101;
constexpr int kFixedOffset = 173;
constexpr int transpose_code(bool transposed) { return transposed ? 112 : 111; }

// A problem in the words of CBLAS.
struct BlasShape {
  explicit BlasShape(const Problem& p)
      : trans_a(transpose_code(p.a.transposed)),
        trans_b(transpose_code(p.b.transposed)),
        m(p.m),
        n(p.n),
        k(p.k),
        lda(p.a.transposed ? p.m : p.k),
        ldb(p.b.transposed ? p.k : p.n) {}

  int trans_a, trans_b;
  BlasInt m, n, k, lda, ldb;
};

using Found = std::optional<BlasRoutine>;

// `Scalar` is the type of alpha and beta.
template <class Scalar>
Found find_gemm(const BlasLibrary& library, const Problem& p, const char* symbol, Dtype result) {
  auto* const gemm =
      library.find<void(int, int, int, BlasInt, BlasInt, BlasInt, Scalar, const void*, BlasInt,
                        const void*, BlasInt, Scalar, void*, BlasInt)>(symbol);
  if (gemm == nullptr) return {};
  const auto call = [gemm, s = BlasShape(p)](const void* a, const void* b, void* c) {
    gemm(kRowMajor, s.trans_a, s.trans_b, s.m, s.n, s.k, 1, a, s.lda, b, s.ldb, 0, c, s.n);
  };
  return BlasRoutine{symbol, call, result};
}

template <class Scalar>
Found find_gemv(const BlasLibrary& library, const Problem& p, const char* symbol) {
  auto* const gemv = library.find<void(int, int, BlasInt, BlasInt, Scalar, const void*, BlasInt,
                                       const void*, BlasInt, Scalar, void*, BlasInt)>(symbol);
  if (gemv == nullptr || (p.m > 1 && p.n > 1)) return {};
  const bool a_is_matrix = p.n == 1;
  const bool k_is_rows = a_is_matrix ? p.a.transposed : !p.b.transposed;
  const BlasInt rows = k_is_rows ? p.k : p.m * p.n;
  const BlasInt columns = k_is_rows ? p.m * p.n : p.k;
  const auto call = [=](const void* a, const void* b, void* c) {
    gemv(kRowMajor, transpose_code(k_is_rows), rows, columns, 1, a_is_matrix ? a : b, columns,
         a_is_matrix ? b : a, 1, 0, c, 1);
  };
  return BlasRoutine{symbol, call, p.accumulator()};
}

template <class Scalar>
Found find_batch(const BlasLibrary& library, const Problem& p, const char* symbol) {
  auto* const gemm = library.find<void(int, int, int, BlasInt, BlasInt, BlasInt, Scalar,
                                       const void*, BlasInt, BlasInt, const void*, BlasInt, BlasInt,
                                       Scalar, void*, BlasInt, BlasInt, BlasInt)>(symbol);
  const bool strides_fit = p.batch * std::max({p.m * p.k, p.k * p.n, p.m * p.n}) <= INT_MAX;
  if (gemm == nullptr || p.batch == 1 || !strides_fit) return {};
  const auto call = [gemm, s = BlasShape(p), batch = p.batch](const void* a, const void* b,
                                                              void* c) {
    gemm(kRowMajor, s.trans_a, s.trans_b, s.m, s.n, s.k, 1, a, s.lda, s.m * s.k, b, s.ldb,
         s.k * s.n, 0, c, s.n, s.m * s.n, batch);
  };
  return BlasRoutine{.symbol = symbol, .call = call, .result = p.dtype(), .whole_batch = true};
}

// MKL's: in row-major order A is unsigned, and an offset of -128 undoes its shift.
Found find_int8_gemm(const BlasLibrary& library, const Problem& p) {
  const char* const symbol = "cblas_gemm_s8u8s32";
  auto* const gemm = library.find<void(int, int, int, int, BlasInt, BlasInt, BlasInt, float,
                                       const void*, BlasInt, int8_t, const void*, BlasInt, int8_t,
                                       float, void*, BlasInt, const int32_t*)>(symbol);
  if (gemm == nullptr) return {};
  const auto bind = [gemm](const Problem& problem) {
    return [gemm, s = BlasShape(problem)](const void* a, const void* b, void* c) {
      const int32_t no_offset = 0;
      gemm(kRowMajor, s.trans_a, s.trans_b, kFixedOffset, s.m, s.n, s.k, 1, a, s.lda, -128, b,
           s.ldb, 0, 0, c, s.n, &no_offset);
    };
  };
  // Without VNNI it adds pairs of products in 16 bits. It does not tell which kernels it has
  // chosen, so the largest values are tried.
  constexpr int kSide = 64;
  const std::vector<uint8_t> a(kSide * kSide, 255);
  const std::vector<int8_t> b(kSide * kSide, 127);
  std::vector<int32_t> c(kSide * kSide);
  bind({.m = kSide, .n = kSide, .k = kSide})(a.data(), b.data(), c.data());
  return BlasRoutine{.symbol = symbol,
                     .call = bind(p),
                     .result = Dtype::i32,
                     .unsigned_a = true,
                     .narrow_b = c[0] != kSide * 127 * 127};
}

// The special routines first.
std::vector<Found> candidates(const BlasLibrary& library, const Problem& p, bool gemm_only) {
  const auto special = [gemm_only](const Found& found) { return gemm_only ? Found() : found; };
  switch (p.dtype()) {
    case Dtype::f32:
      return {special(find_gemv<float>(library, p, "cblas_sgemv")),
              special(find_batch<float>(library, p, "cblas_sgemm_batch_strided")),
              find_gemm<float>(library, p, "cblas_sgemm", Dtype::f32)};
    case Dtype::f64:
      return {special(find_gemv<double>(library, p, "cblas_dgemv")),
              special(find_batch<double>(library, p, "cblas_dgemm_batch_strided")),
              find_gemm<double>(library, p, "cblas_dgemm", Dtype::f64)};
    case Dtype::bf16:
      return {special(find_gemv<float>(library, p, "cblas_sbgemv")),
              find_gemm<float>(library, p, "cblas_sbgemm", Dtype::f32),
              find_gemm<float>(library, p, "cblas_gemm_bf16bf16f32", Dtype::f32)};
    case Dtype::f16:  // Not cblas_hgemm, which sums in f16. In OpenBLAS 0.3.10, "sh" meant bf16.
      return {find_gemm<float>(library, p, "cblas_gemm_f16f16f32", Dtype::f32),
              library.name().starts_with("OpenBLAS 0.3.10")
                  ? Found()
                  : find_gemm<float>(library, p, "cblas_shgemm", Dtype::f32)};
    default:
      return {find_int8_gemm(library, p)};
  }
}

}  // namespace

BlasRoutine choose_routine(const BlasLibrary& library, const Problem& problem, bool gemm_only) {
  if (!problem.epilogue.empty()) throw Unsupported("CBLAS has no epilogues");
  if (std::max({problem.m, problem.n, problem.k}) > INT_MAX) {
    throw Unsupported("a dimension is past CBLAS's 32-bit limit");
  }
  for (const Found& found : candidates(library, problem, gemm_only)) {
    if (found) return *found;
  }
  throw Unsupported("{} has no {} GEMM", library.name(), name_of(problem.dtype()));
}

}  // namespace kb
