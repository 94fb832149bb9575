#include "backends/cblas/aocl.h"

namespace kb {
namespace {

constexpr char lpgemm_transpose(const Operand& operand) { return operand.transposed ? 't' : 'n'; }

std::string lpgemm_type(Dtype dtype) {
  return dtype == Dtype::i8 ? "s8" : dtype == Dtype::i32 ? "s32" : std::string(name_of(dtype));
}

// As in "u8s8s32os32".
std::string lpgemm_types(const Problem& p, Dtype result) {
  return lpgemm_type(p.dtype()) + lpgemm_type(p.b.format.type) + lpgemm_type(p.accumulator()) +
         'o' + lpgemm_type(result);
}

// 0 if it lacks the type, or the CPU the instructions.
int64_t lpgemm_packed_bytes(const BlasLibrary& library, const Problem& p) {
  auto* const size = library.find<int64_t(char, char, char, BlasInt, BlasInt)>(
      "aocl_get_reorder_buf_size_" + lpgemm_types(p, p.accumulator()));
  return size != nullptr ? size('r', lpgemm_transpose(p.b), 'B', p.k, p.n) : 0;
}

template <class Scalar>  // Of alpha and beta.
Routine bind_lpgemm(const BlasLibrary& library, const Problem& p) {
  const std::string symbol = "aocl_gemm_" + lpgemm_types(p, p.result());
  auto* const gemm =
      library.find<void(char, char, char, BlasInt, BlasInt, BlasInt, Scalar, const void*, BlasInt,
                        char, const void*, BlasInt, char, Scalar, void*, BlasInt, void*)>(symbol);
  Problem given = p;
  if (p.b.constant) given.b = {.format = p.b.format, .constant = true};
  return {{symbol},
          [gemm, s = BlasShape(given), a = given.a, b = given.b](const Operands& x, std::byte*) {
            gemm('r', lpgemm_transpose(a), lpgemm_transpose(b), s.m, s.n, s.k, Scalar(s.alpha), x.a,
                 s.lda, 'n', x.b, s.ldb, b.constant ? 'r' : 'n', Scalar(s.beta), x.c, s.ldc,
                 /*post_ops=*/nullptr);
          }};
}

}  // namespace

bool has_lpgemm(const BlasLibrary& library, Dtype dtype) {
  // Earlier versions have these names with other arguments.
  return library.name().starts_with("AOCL-BLAS 5") &&
         lpgemm_packed_bytes(library, Problem().in_dtype(dtype)) > 0;
}

FoundRoutine find_lpgemm(const BlasLibrary& library, const Problem& p) {
  // Its own i8 result saturates.
  if (!has_lpgemm(library, p.dtype()) || p.result() == Dtype::i8) return {};
  Routine routine = (is_integer(p.dtype()) ? bind_lpgemm<int32_t> : bind_lpgemm<float>)(library, p);
  routine.facts.accumulates_through_f32 = is_integer(p.dtype());  // In its matrix-vector kernels.
  if (!p.b.constant) return routine;

  auto* const reorder =
      library.find<void(char, char, char, const void*, void*, BlasInt, BlasInt, BlasInt)>(
          "aocl_reorder_" + lpgemm_types(p, p.accumulator()));
  routine.facts.kernel += "+reordered";
  routine.packed_bytes = lpgemm_packed_bytes(library, p);
  routine.pack = [reorder, s = BlasShape(p), b = p.b](const void* plain, void* packed) {
    reorder('r', lpgemm_transpose(b), 'B', plain, packed, s.k, s.n, s.ldb);
  };
  return routine;
}

}  // namespace kb
