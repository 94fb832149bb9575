#include "backends/cublaslt/lt_matmul.h"

namespace kb {
namespace {

constexpr uint64_t kWorkspaceBytes = 32 << 20;  // NVIDIA's advice for Hopper; ample before it.
constexpr int kMostAlgorithms = 32;

cudaDataType_t cuda_type(Dtype dtype) {
  // In the order of Dtype.
  constexpr cudaDataType_t kTypes[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I,
                                       CUDA_R_32F, CUDA_R_64F,  CUDA_R_32I};
  return kTypes[static_cast<int>(dtype)];
}

cublasComputeType_t compute_type(Dtype dtype, bool tf32) {
  if (dtype == Dtype::i8) return CUBLAS_COMPUTE_32I;
  if (dtype == Dtype::f64) return CUBLAS_COMPUTE_64F;
  return tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

Owned<cublasLtMatrixLayout_t> make_layout(const ColumnMajorMatrix& matrix, Dtype dtype,
                                          int64_t batch) {
  cublasLtMatrixLayout_t layout = nullptr;
  KB_LT(cublasLtMatrixLayoutCreate, &layout, cuda_type(dtype), matrix.rows, matrix.columns,
        matrix.rows);
  Owned<cublasLtMatrixLayout_t> owned(
      layout, KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatrixLayoutDestroy));
  const auto set = [layout](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    KB_LT(cublasLtMatrixLayoutSetAttribute, layout, attribute, &value, sizeof value);
  };
  if (batch > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(batch));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{matrix.elements()});
  }
  return owned;
}

}  // namespace

LtMatmul::LtMatmul(const Problem& problem, bool tf32)
    : accumulator_(problem.accumulator()), workspace_(kWorkspaceBytes) {
  cublasLtHandle_t handle = nullptr;
  KB_LT(cublasLtCreate, &handle);
  handle_.reset(handle, KB_CUDA_FUNCTION(cublaslt_library, cublasLtDestroy));

  cublasLtMatmulDesc_t operation = nullptr;
  KB_LT(cublasLtMatmulDescCreate, &operation, compute_type(problem.dtype(), tf32),
        cuda_type(accumulator_));
  operation_.reset(operation, KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatmulDescDestroy));
  const auto set_transpose = [operation](cublasLtMatmulDescAttributes_t attribute,
                                         bool transposed) {
    const int32_t value = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    KB_LT(cublasLtMatmulDescSetAttribute, operation, attribute, &value, sizeof value);
  };
  const ColumnMajorGemm gemm = column_major(problem);
  set_transpose(CUBLASLT_MATMUL_DESC_TRANSA, gemm.first.transposed);
  set_transpose(CUBLASLT_MATMUL_DESC_TRANSB, gemm.second.transposed);
  first_ = make_layout(gemm.first, problem.dtype(), problem.batch);
  second_ = make_layout(gemm.second, problem.dtype(), problem.batch);
  result_ = make_layout(gemm.result, problem.result(), problem.batch);
  find_algorithms(problem);
}

void LtMatmul::find_algorithms(const Problem& problem) {
  cublasLtMatmulPreference_t preference = nullptr;
  KB_LT(cublasLtMatmulPreferenceCreate, &preference);
  const Owned<cublasLtMatmulPreference_t> owned(
      preference, KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatmulPreferenceDestroy));
  const auto prefer = [preference](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    KB_LT(cublasLtMatmulPreferenceSetAttribute, preference, attribute, &value, sizeof value);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  // The other ways to split K keep partial sums in the result's type.
  if (problem.result() != accumulator_) {
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  }
  const auto alignment = [&](const ColumnMajorMatrix& matrix, Dtype dtype) {
    return static_cast<uint32_t>(batch_alignment(matrix, dtype, problem.batch));
  };
  const ColumnMajorGemm gemm = column_major(problem);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(gemm.first, problem.dtype()));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(gemm.second, problem.dtype()));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(gemm.result, problem.result()));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(gemm.result, problem.result()));

  cublasLtMatmulHeuristicResult_t found[kMostAlgorithms] = {};
  int count = 0;
  const cublasStatus_t status = KB_CUDA_FUNCTION(cublaslt_library, cublasLtMatmulAlgoGetHeuristic)(
      handle_.get(), operation_.get(), first_.get(), second_.get(), result_.get(), result_.get(),
      preference, kMostAlgorithms, found, &count);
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
  // Alpha and beta have the accumulator's type. Zero has the same bits in each.
  static constexpr int32_t kIntegerOne = 1;
  static constexpr float kFloatOne = 1;
  static constexpr double kDoubleOne = 1;
  static constexpr double kZero = 0;
  const void* one = &kFloatOne;
  if (accumulator_ == Dtype::i32) one = &kIntegerOne;
  if (accumulator_ == Dtype::f64) one = &kDoubleOne;
  const auto pointer = [](CUdeviceptr address) { return reinterpret_cast<void*>(address); };
  KB_LT(cublasLtMatmul, handle_.get(), operation_.get(), one, pointer(b), first_.get(), pointer(a),
        second_.get(), &kZero, pointer(c), result_.get(), pointer(c), result_.get(),
        &algorithms_.at(algorithm), pointer(workspace_.address()), kWorkspaceBytes, stream);
}

}  // namespace kb
