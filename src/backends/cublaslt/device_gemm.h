#pragma once

#include <optional>
#include <vector>

#include "backends/backend.h"
#include "backends/cublaslt/lt_matmul.h"

namespace kb {

// One problem on the device. For i8 it adds what cuBLASLt lacks: a result that wraps around, and
// the layouts and sizes that its tensor-core kernels refuse.
class DeviceGemm : public Gemm {
 public:
  DeviceGemm(const Device& device, const Problem& problem, bool tf32);  // Throws Unsupported.

  // Times each algorithm, on operands that are random or else all zero. Call before load().
  std::vector<double> time_algorithms(bool random_operands);
  void choose(size_t algorithm);  // Call before load().

  void load(std::span<const Operands> copies) override;
  double run(int64_t calls) override;
  void fetch() override;

 private:
  enum class Direction { to_device, to_host };

  void plan();
  void queue(int64_t copy) const;
  CUdeviceptr pack(CUdeviceptr operand, const OperandRuns& runs, const DeviceMemory& packed) const;
  void transfer(Direction direction) const;

  const Device& device_;
  Problem problem_;
  Problem inner_;  // What the library is asked for.
  bool tf32_;
  std::optional<LtMatmul> matmul_;
  size_t algorithm_ = 0;
  DeviceMemory packed_a_, packed_b_, sums_;  // Each is empty where it is not needed.

  int64_t b_offset_, c_offset_, copy_bytes_;  // The pool holds A, B and C of each copy in turn.
  DeviceMemory pool_;
  std::vector<Operands> copies_{1};
  int64_t next_ = 0;
};

}  // namespace kb
