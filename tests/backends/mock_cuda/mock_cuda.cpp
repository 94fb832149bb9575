// A stand-in for cuBLASLt on the CPU, built into one library with that for the driver. It is
// column-major, as the real one is, and takes i8 and fp8 only as the real one's tensor cores do.
#include <cublasLt.h>

#include "driver.h"
#include "formats/format.h"

namespace {

kb::Format format_of(cudaDataType_t type) {
  using enum kb::Dtype;
  static const std::map<cudaDataType_t, kb::Dtype> types = {
      {CUDA_R_16F, f16}, {CUDA_R_16BF, bf16}, {CUDA_R_8I, i8},         {CUDA_R_32F, f32},
      {CUDA_R_64F, f64}, {CUDA_R_32I, i32},   {CUDA_R_8F_E4M3, f8e4m3}};
  return types.at(type);
}

// Each opaque descriptor is one of these.
struct Settings {
  cudaDataType_t type;
  int64_t rows, columns, leading;
  cublasComputeType_t compute;
  std::map<int, int64_t> attributes;

  int64_t get(int attribute, int64_t otherwise) const {
    return attributes.contains(attribute) ? attributes.at(attribute) : otherwise;
  }
  int64_t batch() const { return get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1); }
  int64_t stride() const { return get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 0); }
  int64_t size() const { return format_of(type).bytes_of(1); }
};

Settings& settings(void* handle) { return *static_cast<Settings*>(handle); }

template <class Handle>
cublasStatus_t create(Handle* handle, const Settings& value = {}) {
  *handle = reinterpret_cast<Handle>(new Settings(value));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t release(void* handle) {
  delete &settings(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set(void* handle, int attribute, const void* value, size_t size, bool is_wide) {
  if (size != (is_wide ? 8 : 4)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&settings(handle).attributes[attribute], value, size);
  return CUBLAS_STATUS_SUCCESS;
}

double read(cudaDataType_t type, const void* values, int64_t i) {
  return format_of(type).decode(values, i);
}

double cut_to_bits(double value, int mantissa_bits) {
  const int dropped = 52 - mantissa_bits;
  return __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, value) >> dropped << dropped);
}

struct Product {
  Settings operation, a, b, addend, c;
  bool trans_a = operation.get(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N) == CUBLAS_OP_T;
  bool trans_b = operation.get(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N) == CUBLAS_OP_T;
  int64_t k = trans_a ? a.rows : a.columns;

  bool supported() const {
    REQUIRE((trans_a ? a.columns : a.rows) == c.rows &&
            (trans_b ? b.rows : b.columns) == c.columns);
    REQUIRE((trans_b ? b.columns : b.rows) == k && a.batch() == c.batch() &&
            b.batch() == c.batch());
    REQUIRE(addend.type == (c.type == CUDA_R_8F_E4M3 ? CUDA_R_16BF : c.type));
    if (a.size() > 1) return true;
    const int64_t multiple = a.type == CUDA_R_8I ? 4 : 16;
    for (const int64_t size : {c.rows, k, a.leading, b.leading, c.leading}) {
      if (size % multiple != 0) return false;
    }
    return trans_a && !trans_b && (a.type != CUDA_R_8I || c.type == CUDA_R_32I);
  }

  // As the bluntest tensor cores do: TF32 by cutting, and the accumulator cut every 4 products.
  double element(const void* first, const void* second, int64_t item, int64_t i, int64_t j) const {
    const bool tf32 = operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32;
    double sum = 0;
    for (int64_t l = 0; l < k; ++l) {
      const double x = read(a.type, first,
                            item * a.stride() + (trans_a ? l + i * a.leading : i + l * a.leading));
      const double y = read(b.type, second,
                            item * b.stride() + (trans_b ? j + l * b.leading : l + j * b.leading));
      sum += tf32 ? cut_to_bits(x, 10) * cut_to_bits(y, 10) : x * y;
      if ((tf32 || a.size() == 2) && l % 4 == 3) sum = cut_to_bits(sum, 23);
    }
    return sum;
  }
};

// Of the three algorithms, the second is the fastest.
constexpr double kMilliseconds[] = {1, 0.75, 2};

}  // namespace

size_t cublasLtGetVersion() { return 130102; }
const char* cublasLtGetStatusString(cublasStatus_t) { return "a mock status"; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return release(handle); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) { return release(handle); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  return release(handle);
}
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  return create(handle);
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t handle) {
  return release(handle);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  REQUIRE(scale == (compute == CUBLAS_COMPUTE_32I   ? CUDA_R_32I
                    : compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F
                                                    : CUDA_R_32F));
  return create(handle, {.type = scale, .compute = compute});
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  REQUIRE(leading >= static_cast<int64_t>(rows));
  return create(handle, {type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading});
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t size) {
  return set(handle, attribute, value, size, false);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, size_t size) {
  return set(handle, attribute, value, size,
             attribute == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t handle,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t size) {
  return set(handle, attribute, value, size, attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t,
                                                    void* value, size_t size, size_t* written) {
  REQUIRE(size == 4);
  std::memcpy(value, algorithm->data, *written = size);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int most,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int* count) {
  const Product product{settings(operation), settings(a), settings(b), settings(c), settings(d)};
  const Settings& wishes = settings(preference);
  REQUIRE(product.c.size() > 2 || wishes.get(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 7) ==
                                      CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  if (!product.supported()) return CUBLAS_STATUS_NOT_SUPPORTED;
  *count = std::min(most, 3);
  for (int i = 0; i < *count; ++i) {
    results[i] = {.algo = {{static_cast<uint64_t>(i)}}, .state = CUBLAS_STATUS_SUCCESS};
    // It relies on the alignments that it was promised.
    results[i].algo.data[1] = wishes.get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 256);
    results[i].algo.data[2] = wishes.get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 256);
    results[i].algo.data[3] = wishes.get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 256);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  if (std::getenv("MOCK_MATMUL_FAILS") != nullptr) return CUBLAS_STATUS_EXECUTION_FAILED;
  const Product p{settings(operation), settings(a_layout), settings(b_layout), settings(c_layout),
                  settings(d_layout)};
  const double factor = read(p.operation.type, alpha, 0),
               c_factor = read(p.operation.type, beta, 0);
  REQUIRE(p.supported() && (c_factor == 0 || (c == d && p.addend.type == p.c.type)));
  REQUIRE(p.a.type != CUDA_R_8I || (factor == 1 && (c_factor == 0 || c_factor == 1)));
  check_device_range(reinterpret_cast<uint64_t>(workspace), workspace_bytes);
  const uint64_t* alignment = algorithm->data;
  for (const auto& [matrix, layout] : {std::pair{a, &p.a}, {b, &p.b}, {d, &p.c}}) {
    ++alignment;
    REQUIRE(reinterpret_cast<uint64_t>(matrix) % *alignment == 0 &&
            layout->stride() * layout->size() % *alignment == 0);
    REQUIRE(p.a.size() > 1 || *alignment >= (p.a.type == CUDA_R_8I ? 4 : 16));
    check_device_range(
        reinterpret_cast<uint64_t>(matrix),
        ((layout->batch() - 1) * layout->stride() + layout->leading * layout->columns) *
            layout->size());
  }
  submit(stream, [=, milliseconds = kMilliseconds[algorithm->data[0]]] {
    mock.milliseconds += milliseconds;
    if (p.c.rows * p.c.columns * p.k > 1 << 24) return;  // Only the peaks are measured on so much.
    for (int64_t index = 0; index < p.c.batch() * p.c.columns * p.c.rows; ++index) {
      const int64_t i = index % p.c.rows, j = index / p.c.rows % p.c.columns,
                    item = index / p.c.rows / p.c.columns;
      const int64_t at = item * p.c.stride() + i + j * p.c.leading;
      const double old = c_factor != 0 ? c_factor * read(p.c.type, c, at) : 0;
      format_of(p.c.type).encode(factor * p.element(a, b, item, i, j) + old, d, at);
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
