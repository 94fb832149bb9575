#include "backends/cblas/mkl.h"

#include <vector>

#include "backends/common/passes.h"
#include "problems/products.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr int kPacked = 151;
constexpr int mkl_identifier(Input input) { return input == Input::a ? 161 : 162; }

// As a compute routine takes it.
BlasShape shape_after_packing(const Problem& p) {
  BlasShape shape(p);
  if (p.a.constant) shape.trans_a = kPacked;
  if (p.b.constant) shape.trans_b = kPacked;
  return shape;
}

// The pack routines of f32 and f64 take alpha, and their compute routines do not.
template <class... Alpha>
void add_mkl_packing(Routine& routine, const BlasLibrary& library, const Problem& p,
                     Alpha... alpha) {
  const std::string stem = gemm_symbol(library, p.dtype());
  auto* const pack = library.find<void(int, int, int, BlasInt, BlasInt, BlasInt, Alpha...,
                                       const void*, BlasInt, void*)>(stem + "_pack");
  routine.facts.kernel = stem + "_compute";
  routine.packed_bytes = mkl_packed_bytes(library, p);
  routine.pack = [=, s = BlasShape(p), input = p.weights_in, view = p.view(p.weights_in)](
                     const void* plain, void* packed) {
    pack(kRowMajor, mkl_identifier(input), transpose_code(view.transposed), s.m, s.n, s.k, alpha...,
         plain, view.leading_dimension(), packed);
  };
}

template <class Scalar, class... Alpha>
Routine bind_compute(const BlasLibrary& library, const Problem& p, Alpha... alpha) {
  auto* const compute =
      library.find<void(int, BlasInt, BlasInt, BlasInt, BlasInt, BlasInt, Alpha..., const void*,
                        BlasInt, const void*, BlasInt, Scalar, void*, BlasInt)>(
          gemm_symbol(library, p.dtype()) + "_compute");
  return {.call = [=, s = shape_after_packing(p)](const Operands& x, std::byte*) {
    compute(kRowMajor, s.trans_a, s.trans_b, s.m, s.n, s.k, alpha..., x.a, s.lda, x.b, s.ldb,
            s.beta, x.c, s.ldc);
  }};
}

// In row-major order A is the unsigned operand, to which it adds `a_offset`.
Routine bind_int8(const BlasLibrary& library, const Problem& p, int8_t a_offset) {
  const std::string symbol =
      p.has_constant_weights() ? "cblas_gemm_s8u8s32_compute" : "cblas_gemm_s8u8s32";
  auto* const gemm = library.find<void(int, BlasInt, BlasInt, int, BlasInt, BlasInt, BlasInt, float,
                                       const void*, BlasInt, int8_t, const void*, BlasInt, int8_t,
                                       float, void*, BlasInt, const int32_t*)>(symbol);
  const auto call = [=, s = shape_after_packing(p)](const Operands& x, std::byte*) {
    constexpr int kFixedOffset = 173;
    const int32_t c_offset = 0;
    gemm(kRowMajor, s.trans_a, s.trans_b, kFixedOffset, s.m, s.n, s.k, s.alpha, x.a, s.lda,
         a_offset, x.b, s.ldb, 0, s.beta, x.c, s.ldc, &c_offset);
  };
  Routine routine = {{symbol}, call};
  if (p.has_constant_weights()) add_mkl_packing(routine, library, p);
  return routine;
}

// A + 128 is unsigned, and an offset of -128 undoes that.
Routine bind_signed_int8(const BlasLibrary& library, const Problem& p, int pass_threads) {
  Problem shifted = p;
  shifted.a.format = Dtype::u8;
  shifted.a.padding = 0;
  Routine routine = bind_int8(library, shifted, -128);
  const View from = p.a_view(), to = shifted.a_view();
  if (p.a.constant) {
    routine.pack = [=, pack = std::move(routine.pack)](const void* plain, void* packed) {
      const Buffer a(to.bytes());
      convert_matrices(plain, from, a.data(), to, pass_threads);
      pack(a.data(), packed);
    };
    return routine;
  }
  const int64_t offset = routine.reserve_scratch(to.bytes());
  routine.call = [=, call = std::move(routine.call)](const Operands& x, std::byte* scratch) {
    convert_matrices(x.a, from, scratch + offset, to, pass_threads);
    call({scratch + offset, x.b, x.c}, scratch);
  };
  routine.add_note("includes our pass over A from i8 to u8");
  return routine;
}

// The arrays of a grouped call, in which each of MKL's groups has one product.
template <class Scalar>
class MklGroups {
 public:
  using Ints = const int64_t*;
  using Function = void(int, const int*, const int*, Ints, Ints, Ints, const Scalar*,
                        const void* const*, Ints, const void* const*, Ints, const Scalar*,
                        void* const*, Ints, int64_t, Ints);

  MklGroups(Function* gemm, const Problem& p) : gemm_(gemm), products_(p) {
    const BlasShape s(p);
    for (int64_t i = 0; i < products_.size(); ++i) m_.push_back(products_[i].rows);
    const auto fill = [this](auto& array, auto value) { array.assign(m_.size(), value); };
    fill(trans_a_, s.trans_a), fill(trans_b_, s.trans_b), fill(n_, s.n), fill(k_, s.k);
    fill(lda_, s.lda), fill(ldb_, s.ldb), fill(ldc_, s.ldc), fill(sizes_, int64_t{1});
    fill(alpha_, Scalar(s.alpha)), fill(beta_, Scalar(s.beta));
    fill(a_, nullptr), fill(b_, nullptr), fill(c_, nullptr);
  }

  void operator()(const Operands& x, std::byte* /*scratch*/) {
    for (int64_t i = 0; i < products_.size(); ++i) {
      const Products::Product product = products_[i];
      a_[i] = static_cast<const std::byte*>(x.a) + product.a;
      b_[i] = static_cast<const std::byte*>(x.b) + product.b;
      c_[i] = static_cast<std::byte*>(x.c) + product.c;
    }
    gemm_(kRowMajor, trans_a_.data(), trans_b_.data(), m_.data(), n_.data(), k_.data(),
          alpha_.data(), a_.data(), lda_.data(), b_.data(), ldb_.data(), beta_.data(), c_.data(),
          ldc_.data(), products_.size(), sizes_.data());
  }

 private:
  Function* gemm_;
  Products products_;
  std::vector<int> trans_a_, trans_b_;
  std::vector<int64_t> m_, n_, k_, lda_, ldb_, ldc_, sizes_;
  std::vector<Scalar> alpha_, beta_;
  std::vector<const void*> a_, b_;
  std::vector<void*> c_;
};

template <class Scalar>
FoundRoutine bind_grouped(const BlasLibrary& library, const Problem& p, const std::string& symbol) {
  // Integers in arrays have a width, which this form fixes at 64 bits.
  auto* const gemm = library.find<typename MklGroups<Scalar>::Function>(symbol + "_64");
  if (gemm == nullptr) return {};
  return Routine{{symbol}, MklGroups<Scalar>(gemm, p)};
}

}  // namespace

std::string mkl_kernels(const std::vector<std::string>& files) {
  for (const Path file : files) {
    const std::vector<std::string> words = split(file.filename().string(), "_.");
    if (words.size() > 1 && words[0] == "libmkl" &&
        (words[1] == "def" || words[1].starts_with("mc") || words[1].starts_with("avx"))) {
      return words[1];
    }
  }
  return "unknown";
}

// It does not tell which kernels it has chosen, so the largest values are tried.
bool mkl_int8_saturates(const BlasLibrary& library) {
  if (gemm_symbol(library, Dtype::i8).empty()) return false;
  constexpr int kSide = 64;
  const std::vector<uint8_t> a(kSide * kSide, 255);
  const std::vector<int8_t> b(kSide * kSide, 127);
  std::vector<int32_t> c(kSide * kSide);
  bind_int8(library, {kSide, kSide, kSide}, -128).call({a.data(), b.data(), c.data()}, nullptr);
  return c[0] != kSide * 127 * 127;
}

int64_t mkl_packed_bytes(const BlasLibrary& library, const Problem& p) {
  auto* const size = library.find<int64_t(int, BlasInt, BlasInt, BlasInt)>(
      gemm_symbol(library, p.dtype()) + "_pack_get_size");
  return size != nullptr ? size(mkl_identifier(p.weights_in), p.m, p.n, p.k) : 0;
}

FoundRoutine find_mkl_packed_floats(const BlasLibrary& library, const Problem& p) {
  if (is_integer(p.dtype()) || p.result() != p.accumulator() || mkl_packed_bytes(library, p) == 0) {
    return {};
  }
  Routine routine;
  const auto alpha = static_cast<float>(p.alpha);
  if (p.dtype() == Dtype::f64) {
    add_mkl_packing(routine = bind_compute<double>(library, p), library, p, p.alpha);
  } else if (p.dtype() == Dtype::f32) {
    add_mkl_packing(routine = bind_compute<float>(library, p), library, p, alpha);
  } else {
    add_mkl_packing(routine = bind_compute<float>(library, p, alpha), library, p);
  }
  return routine;
}

FoundRoutine find_mkl_int8(const BlasLibrary& library, const Problem& p, int pass_threads) {
  if (p.result() != Dtype::i32 || gemm_symbol(library, p.dtype()).empty()) return {};
  Routine routine = p.dtype() == Dtype::u8 ? bind_int8(library, p, 0)
                                           : bind_signed_int8(library, p, pass_threads);
  routine.facts.narrow_b = mkl_int8_saturates(library);
  routine.facts.accumulates_through_f32 = p.alpha != 1 || p.beta != 0;  // They are floats.
  return routine;
}

FoundRoutine find_mkl_grouped(const BlasLibrary& library, const Problem& p) {
  if (p.groups.empty() || !library.is_mkl()) return {};
  if (p.dtype() == Dtype::f64) return bind_grouped<double>(library, p, "cblas_dgemm_batch");
  if (p.dtype() == Dtype::f32) return bind_grouped<float>(library, p, "cblas_sgemm_batch");
  return {};
}

}  // namespace kb
