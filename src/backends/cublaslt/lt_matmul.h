#pragma once

#include <string>
#include <vector>

#include "backends/cublaslt/column_major.h"
#include "backends/cublaslt/device.h"

namespace kb {

// One row-major problem as a cuBLASLt operation, with the algorithms that the library offers for
// it.
class LtMatmul {
 public:
  // With `tf32`, f32 operands may be cut to TF32. An i8 problem must have an i32 result.
  LtMatmul(const Problem& problem, bool tf32);

  size_t algorithms() const { return algorithms_.size(); }  // By expected time. There may be none.
  std::string name_of_algorithm(size_t algorithm) const;
  void queue(size_t algorithm, CUdeviceptr a, CUdeviceptr b, CUdeviceptr c, CUstream stream) const;

 private:
  void find_algorithms(const Problem& problem);

  Dtype accumulator_;
  Owned<cublasLtHandle_t> handle_;
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> first_, second_, result_;
  DeviceMemory workspace_;
  std::vector<cublasLtMatmulAlgo_t> algorithms_;
};

}  // namespace kb
