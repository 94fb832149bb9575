#pragma once

#include <string>
#include <vector>

#include "backends/cublaslt/column_major.h"
#include "backends/cublaslt/device.h"

namespace kb {

// What all operations of one stream share.
class LtContext {
 public:
  static constexpr uint64_t kWorkspaceBytes = 32 << 20;  // NVIDIA's advice for Hopper.

  LtContext();
  cublasLtHandle_t handle() const { return handle_.get(); }
  void* workspace() const { return reinterpret_cast<void*>(workspace_.address()); }

 private:
  Owned<cublasLtHandle_t> handle_;
  DeviceMemory workspace_;
};

// One row-major problem without groups as a cuBLASLt operation, with the algorithms that the
// library offers for it.
class LtMatmul {
 public:
  // With `tf32`, f32 operands may be cut to TF32. An i8 problem must have an i32 result, and an fp8
  // result a beta of 0.
  LtMatmul(const LtContext& context, const Problem& problem, const Alignments& alignments,
           bool tf32);

  size_t algorithms() const { return algorithms_.size(); }  // By expected time. There may be none.
  std::string name_of_algorithm(size_t algorithm) const;
  void queue(size_t algorithm, CUdeviceptr a, CUdeviceptr b, CUdeviceptr c, CUstream stream) const;

 private:
  void find_algorithms(const Problem& problem, const Alignments& alignments);

  const LtContext& context_;
  double alpha_ = 0, beta_ = 0;  // Room for them in the accumulator's type.
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> first_, second_, addend_, result_;
  bool has_fp8_result_;
  std::vector<cublasLtMatmulAlgo_t> algorithms_;
};

}  // namespace kb
