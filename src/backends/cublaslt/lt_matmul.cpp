#include "backends/cublaslt/lt_matmul.h"

namespace kb {
namespace {

constexpr int kMostAlgorithms = 32;

cudaDataType_t cuda_type(Dtype dtype) {
  // In the order of Dtype.
  constexpr cudaDataType_t kTypes[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I, CUDA_R_32F,
                                       CUDA_R_64F, CUDA_R_32I,  CUDA_R_8U, CUDA_R_8F_E4M3};
  return kTypes[static_cast<int>(dtype)];
}

cublasComputeType_t compute_type(Dtype dtype, bool tf32) {
  if (dtype == Dtype::i8) return CUBLAS_COMPUTE_32I;
  if (dtype == Dtype::f64) return CUBLAS_COMPUTE_64F;
  return tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

Owned<cublasLtMatrixLayout_t> make_layout(const ColumnMajorMatrix& matrix, int64_t batch) {
  cublasLtMatrixLayout_t layout = nullptr;
  KB_LT(cublasLtMatrixLayoutCreate, &layout, cuda_type(matrix.type), matrix.rows, matrix.columns,
        matrix.leading_dimension);
  Owned<cublasLtMatrixLayout_t> owned(
      layout, KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatrixLayoutDestroy));
  const auto set = [layout](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    KB_LT(cublasLtMatrixLayoutSetAttribute, layout, attribute, &value, sizeof value);
  };
  if (batch > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(batch));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  }
  return owned;
}

}  // namespace

LtContext::LtContext() : workspace_(kWorkspaceBytes) {
  cublasLtHandle_t handle = nullptr;
  KB_LT(cublasLtCreate, &handle);
  handle_.reset(handle, KB_CUDA_FUNCTION(cublaslt_library, cublasLtDestroy));
}

LtMatmul::LtMatmul(const LtContext& context, const Problem& problem, const Alignments& alignments,
                   bool tf32)
    : context_(context), has_fp8_result_(is_fp8(problem.result())) {
  const Format accumulator = problem.accumulator();
  accumulator.encode(problem.alpha, &alpha_, 0);
  accumulator.encode(problem.beta, &beta_, 0);

  cublasLtMatmulDesc_t operation = nullptr;
  KB_LT(cublasLtMatmulDescCreate, &operation, compute_type(problem.dtype(), tf32),
        cuda_type(accumulator.type));
  operation_.reset(operation, KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatmulDescDestroy));
  const auto set_transpose = [operation](cublasLtMatmulDescAttributes_t attribute,
                                         bool transposed) {
    const int32_t value = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    KB_LT(cublasLtMatmulDescSetAttribute, operation, attribute, &value, sizeof value);
  };
  const ColumnMajorGemm gemm = column_major(problem);
  set_transpose(CUBLASLT_MATMUL_DESC_TRANSA, gemm.first.transposed);
  set_transpose(CUBLASLT_MATMUL_DESC_TRANSB, gemm.second.transposed);
  first_ = make_layout(gemm.first, problem.batch);
  second_ = make_layout(gemm.second, problem.batch);
  result_ = make_layout(gemm.result, problem.batch);
  // Beside an fp8 result, the matrix that beta multiplies must be described as 16-bit.
  ColumnMajorMatrix addend = gemm.result;
  if (has_fp8_result_) addend.type = Dtype::bf16;
  addend_ = make_layout(addend, problem.batch);
  find_algorithms(problem, alignments);
}

void LtMatmul::find_algorithms(const Problem& problem, const Alignments& alignments) {
  cublasLtMatmulPreference_t preference = nullptr;
  KB_LT(cublasLtMatmulPreferenceCreate, &preference);
  const Owned<cublasLtMatmulPreference_t> owned(
      preference, KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatmulPreferenceDestroy));
  const auto prefer = [preference](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    KB_LT(cublasLtMatmulPreferenceSetAttribute, preference, attribute, &value, sizeof value);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, LtContext::kWorkspaceBytes);
  // The other ways to split K accumulate in the result's type.
  if (problem.result() != problem.accumulator()) {
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  }
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, static_cast<uint32_t>(alignments.b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, static_cast<uint32_t>(alignments.a));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, static_cast<uint32_t>(alignments.c));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, static_cast<uint32_t>(alignments.c));

  cublasLtMatmulHeuristicResult_t found[kMostAlgorithms] = {};
  int count = 0;
  const cublasStatus_t status = KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatmulAlgoGetHeuristic)(
      context_.handle(), operation_.get(), first_.get(), second_.get(), addend_.get(),
      result_.get(), preference, kMostAlgorithms, found, &count);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return;
  check_cuda(status, "cublasLtMatmulAlgoGetHeuristic");
  for (const cublasLtMatmulHeuristicResult_t& result : std::span(found, count)) {
    if (result.state == CUBLAS_STATUS_SUCCESS) algorithms_.push_back(result.algo);
  }
}

std::string LtMatmul::name_of_algorithm(size_t algorithm) const {
  const auto setting = [&](cublasLtMatmulAlgoConfigAttributes_t attribute) {
    int32_t value = 0;
    size_t written = 0;
    KB_LT(cublasLtMatmulAlgoConfigGetAttribute, &algorithms_.at(algorithm), attribute, &value,
          sizeof value, &written);
    return value;
  };
  return fmt::format("algo{}_tile{}_stages{}_splitk{}", setting(CUBLASLT_ALGO_CONFIG_ID),
                     setting(CUBLASLT_ALGO_CONFIG_TILE_ID), setting(CUBLASLT_ALGO_CONFIG_STAGES_ID),
                     setting(CUBLASLT_ALGO_CONFIG_SPLITK_NUM));
}

void LtMatmul::queue(size_t algorithm, CUdeviceptr a, CUdeviceptr b, CUdeviceptr c,
                     CUstream stream) const {
  const auto pointer = [](CUdeviceptr address) { return reinterpret_cast<void*>(address); };
  KB_LT(cublasLtMatmul, context_.handle(), operation_.get(), &alpha_, pointer(b), first_.get(),
        pointer(a), second_.get(), &beta_, has_fp8_result_ ? nullptr : pointer(c), addend_.get(),
        pointer(c), result_.get(), &algorithms_.at(algorithm), context_.workspace(),
        LtContext::kWorkspaceBytes, stream);
}

}  // namespace kb
