#pragma once

#include <map>
#include <vector>

#include "backends/common/distinct_operands.h"
#include "backends/cublaslt/device_copies.h"
#include "backends/cublaslt/lt_matmul.h"

namespace kb {

// One problem on the device. It adds what cuBLASLt lacks: a loop over groups, an i8 result that
// wraps around, and for i8 and fp8 the layouts and sizes that its tensor-core kernels refuse.
class DeviceGemm : public Gemm {
 public:
  DeviceGemm(const Device& device, const Problem& problem, bool tf32);  // Throws Unsupported.
  DeviceGemm(const DeviceGemm&) = delete;

  // Times each algorithm, on operands that are random or else all zero. Call before load().
  std::vector<double> time_algorithms(bool random_operands);
  void choose(size_t algorithm);  // Call before load().

  void load(std::span<const Operands> copies) override;
  double run(int64_t calls) override;
  void fetch() override;

 private:
  using Places = std::array<int64_t, 3>;  // Which copy of A, of B and of C.

  void plan();
  bool find_matmuls();  // False if the library lacks one.
  const LtMatmul& largest_matmul() const { return matmuls_.rbegin()->second; }
  std::string note() const;

  void pack(Input input, int64_t from, int64_t to) const;
  CUdeviceptr as_taken(Input input, int64_t copy) const;
  void queue(const Places& places) const;

  const Device& device_;
  Problem problem_;
  Problem inner_;  // What the library is asked for.
  bool tf32_;
  LtContext context_;
  std::map<int64_t, LtMatmul> matmuls_;  // By count of rows.
  size_t algorithm_ = 0;                 // Its rank among those of each matmul.

  std::array<DeviceCopies, 3> operands_;
  // The inputs and the result of `inner_`. Each is empty where the operand itself serves.
  std::array<DeviceCopies, 2> packed_;
  DeviceCopies inner_result_;

  DistinctOperands host_;
  size_t next_ = 0;
};

}  // namespace kb
