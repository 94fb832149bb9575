#pragma once

#include <bit>

#include "gemm/engine/plan.h"
#include "runtime/buffer.h"

namespace kb::native {

// For units that are powers of two. A division would be a large part of a tiny product's time.
inline int64_t units_within(int64_t amount, int64_t unit) {
  return amount >> std::countr_zero(static_cast<uint64_t>(unit));
}
inline int64_t units_covering(int64_t amount, int64_t unit) {
  return units_within(amount + unit - 1, unit);
}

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

  // Rows of A as the kernels read them.
  struct Words {
    char* data;
    int64_t stride;
    int64_t step;
  };

  struct PackedBlock {
    char* data;
    const char* source;
  };
  class StripPass;

  // Rows are merged in groups that fill both tiles and transposed squares.
  static constexpr int64_t kGroupRows = 48;

  // Part of an operand that has `all_lines` in each product.
  Block block_of(const char* operand, int64_t all_lines, bool along_k, int64_t product,
                 int64_t line, int64_t k, int64_t lines, int64_t depth) const {
    const int64_t all_depth = plan_.product.k;
    const int64_t first =
        product * all_lines * all_depth + (along_k ? line * all_depth + k : k * all_lines + line);
    const int64_t element = family_.element_bytes;
    return {operand + first * element, (along_k ? all_depth : all_lines) * element, lines, depth,
            along_k};
  }
  Block a_block(int64_t product, const Extent& origin, int64_t rows, int64_t depth) const {
    const Product& p = plan_.product;
    return block_of(matrices_.a, p.m, p.a_along_k, product, origin.rows, origin.depth, rows, depth);
  }
  Block b_block(int64_t product, const Extent& origin, int64_t columns, int64_t depth) const {
    const Product& p = plan_.product;
    return block_of(matrices_.b, p.n, p.b_along_k, product, origin.columns, origin.depth, columns,
                    depth);
  }

  void stage(const Block& a);
  void multiply_tiles(const Visit& visit, const Block& next_b);
  void multiply_axpy(const Visit& visit, const Block& next_b);
  void sweep(AxpyStrip strip, int64_t rows, int64_t distance, const char* next) const;
  Block padded(const Block& b) const;

  const Plan& plan_;
  const Family& family_;
  const Tiles& tiles_;
  const bool stages_a_;
  const bool stages_steps_;
  const bool transposes_c_;
  const bool stores_to_c_;
  const bool dense_sums_;
  const int64_t spaced_strips_;  // In a group, where their rows are far apart.
  const bool keeps_sums_;        // A task's sums outlive its first block.
  const unsigned heights_;
  const int64_t panel_columns_;
  int64_t sums_stride_;
  int64_t part_bytes_;

  Buffer scratch_;
  std::vector<PackedBlock> packed_b_;
  Words staged_a_;
  char* sums_;
  char* turned_;

  Matrices matrices_ = {};
};

}  // namespace kb::native
