#pragma once

#include "gemm/routes/loop.h"
#include "runtime/buffer.h"

namespace kb::gemm {

// Goes through a task a block at a time: along K, and for each block of A across the columns.
class BlockLoop : public Loop {
 public:
  void run(const Task& task, const Task* next) final;

 protected:
  // What a route needs besides room for packing A.
  struct Needs {
    int64_t b_bytes;
    bool keeps_accumulators;   // For all of a task, even if K is one block.
    int64_t accumulator_rows;  // Otherwise.
    uint32_t offset_of_a;
  };
  BlockLoop(const Plan& plan, const Needs& needs);

  // A block of one product, and where its accumulators are kept.
  struct Visit {
    int64_t product;
    size_t index;  // Among the task's blocks.
    Extent origin;
    Extent size;
    Rows accumulators;
    bool first;  // along K
    bool last;

    Place in_a() const { return {product, origin.rows, origin.depth}; }
    Place in_b() const { return {product, origin.columns, origin.depth}; }
    Place in_c(int64_t row = 0) const { return {product, origin.rows + row, origin.columns}; }
  };
  virtual void multiply(const Visit& visit, const Block& next_b) = 0;

  void pack_a(const Block& a) const;

  // Rows of A as the kernels read them.
  struct {
    char* data;
    int64_t stride;
    int64_t step;
  } packed_a_;
  char* room_for_b_;
  const bool keeps_accumulators_;  // A task's accumulators outlive its first block.

 private:
  const Parts parts_;
  const uint32_t offset_of_a_;
  const bool packs_a_by_step_;
  Rows accumulators_;
  Buffer memory_;
};

}  // namespace kb::gemm
