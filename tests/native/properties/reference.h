#pragma once

#include <cstdint>
#include <vector>

#include "gemm/product.h"

namespace kb::gemm {

// Memory with an unmapped page directly after it, or directly before it.
class GuardedMemory {
 public:
  GuardedMemory(int64_t bytes, bool flush_with_end);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  char* data() const { return data_; }

 private:
  char* mapping_;
  int64_t mapped_bytes_;
  char* data_;
};

struct Expected {
  int64_t index;  // In C.
  int64_t column;
  double value;
  double magnitude;  // The sum of the terms' absolute values.
};

// A plain triple loop. Format's conversions share no trick with the kernels'.
std::vector<Expected> reference_product(const Product& product, const char* a, const char* b);

}  // namespace kb::gemm
