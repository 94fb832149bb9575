#pragma once

#include "backends/native/engine/plan.h"
#include "backends/native/engine/scratch.h"

namespace kb::native {

// After the plan's swap.
struct Matrices {
  const char* a;
  const char* b;
  char* c;
  const char* bias;
  char* parts;
};

// The same piece of several consecutive products.
struct Task {
  int64_t product;
  int64_t products;
  Extent origin;
  Extent size;
};

// One thread's loops around the kernels, and its working memory.
class alignas(2 * kCacheLine) TaskRunner {
 public:
  explicit TaskRunner(const Plan& plan);

  void begin_call(const Matrices& matrices) {
    matrices_ = matrices;
    for (PackedBlock& block : packed_b_) block.source = nullptr;
  }
  // `next` is the task that will probably follow, or null.
  void run(const Task& task, const Task* next);
  // Takes finished sums through the epilogue to their place in C.
  void merge(int64_t product, Rows sums, int64_t row, int64_t column, int64_t rows,
             int64_t columns);

  int64_t sums_stride() const { return sums_stride_; }
  int64_t part_bytes() const { return part_bytes_; }

 private:
  // A block of one product, and where its sums are kept.
  struct Visit {
    int64_t product;
    size_t index;  // Among the task's blocks.
    Extent origin;
    Extent size;
    Rows sums;
    bool first;  // along K
    bool last;
  };

  struct PackedBlock {
    char* data;
    const char* source;
  };
  class StripPass;

  // Rows are merged in groups that fill both tiles and transposed squares.
  static constexpr int64_t kGroupRows = 48;
  static constexpr int64_t kSpacedStrips = 16;

  Block a_block(int64_t product, const Extent& origin, int64_t rows, int64_t depth) const;
  Block b_block(int64_t product, const Extent& origin, int64_t columns, int64_t depth) const;
  Lookahead lookahead(const Block& block, int64_t requests) const;
  void multiply_tiles(const Visit& visit, const Block& next_b);
  void multiply_axpy(const Visit& visit, const Block& next_b);
  void multiply_axpy_strips(AxpyStrip& strip, Rows sums, int64_t rows) const;

  const Plan& plan_;
  const Family& family_;
  const Tiles& tiles_;
  const bool stages_a_;
  const bool stores_to_c_;
  const bool keeps_sums_;  // A task's sums outlive its first block.
  const bool prefetches_;
  const int64_t panel_columns_;
  int64_t sums_stride_;
  int64_t part_bytes_;

  Scratch scratch_;
  std::vector<PackedBlock> packed_b_;
  Rows staged_a_;
  char* sums_;
  char* turned_;

  Matrices matrices_ = {};
};

}  // namespace kb::native
