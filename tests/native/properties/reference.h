#pragma once

#include <cstdint>
#include <vector>

#include "gemm/engine/plan.h"

namespace kb::native {

// Memory with an unmapped page directly after it, or directly before it.
class GuardedBuffer {
 public:
  GuardedBuffer(int64_t bytes, bool flush_with_end);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  char* data() const { return data_; }

 private:
  char* mapping_;
  int64_t mapped_bytes_;
  char* data_;
};

// These go through ldexp and nearbyint, and share no trick with the kernels' conversions.
double read_element(const char* matrix, int64_t index, Element type);
void write_element(char* matrix, int64_t index, Element type, double value);
// To nearest even, or for integers by wrapping around.
double rounded_to(Element type, double value);

struct Expected {
  double value;
  double magnitude;  // The sum of the products' absolute values.
};

// A plain triple loop.
std::vector<Expected> reference_product(const Product& product, const char* a, const char* b);

}  // namespace kb::native
