#pragma once

#include <bit>

#include "gemm/plan.h"

namespace kb::gemm {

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

// Where K is split: accumulators for all of C, for each product and each part of K.
struct Parts {
  explicit Parts(const Plan& plan)
      : count(plan.depth_parts()),
        stride(plan.accumulator_stride(plan.size.columns)),
        bytes(round_up(plan.size.rows, plan.family().lanes) * stride) {}
  int64_t offset(int64_t product, int64_t part) const { return (product * count + part) * bytes; }

  int64_t count;
  int64_t stride;
  int64_t bytes;
};

// An element of one of an operand's matrices.
struct Place {
  int64_t matrix;
  int64_t row;
  int64_t column;
};

// A view's strides in bytes, worked out once.
struct ByteStrides {
  explicit ByteStrides(const View& view)
      : matrix(view.offset(1, 0, 0)), row(view.offset(0, 1, 0)), column(view.offset(0, 0, 1)) {}
  int64_t offset(const Place& at) const {
    return at.matrix * matrix + at.row * row + at.column * column;
  }

  int64_t matrix;
  int64_t row;
  int64_t column;
};

// One thread's loops around a route's micro-kernel, and its working memory.
class alignas(2 * kCacheLine) Loop {
 public:
  explicit Loop(const Plan& plan);
  virtual ~Loop() = default;

  // Whatever was packed in the last call is out of date.
  virtual void begin_call(const Matrices& matrices) { matrices_ = matrices; }
  // `next` is the task that will probably follow, or null.
  virtual void run(const Task& task, const Task* next) = 0;
  // Takes finished accumulators through the product's update to their place in C.
  void merge(Rows accumulators, const Place& in_c, int64_t rows, int64_t columns);

 protected:
  // Rows are merged in runs that fill both tiles and transposed squares.
  static constexpr int64_t kMergedRows = 48;

  Block a_block(const Place& first, int64_t rows, int64_t depth) const {
    return block_of(matrices_.a, plan_.product.a, a_strides_, first, rows, depth);
  }
  Block b_block(const Place& first, int64_t columns, int64_t depth) const {
    return block_of(matrices_.b, plan_.product.b, b_strides_, first, columns, depth);
  }
  Rows c_rows(const Place& first) const {
    return {matrices_.c + c_strides_.offset(first), c_strides_.row};
  }
  // The type of the results and the epilogue, for tiles that finish C from `column` on; or else for
  // tiles that store accumulators.
  void describe_output(TileOutput& output, bool finishes, int64_t column) const {
    const Product& p = plan_.product;
    output.type = finishes ? p.c.format.type : accumulator_;
    output.bias =
        finishes && starts_with_bias_ ? matrices_.bias + column * family_.word_bytes : nullptr;
    output.scaling = finishes && p.is_scaled() ? &p.update : nullptr;
    output.relu = finishes && ends_with_relu_;
  }

  const Plan& plan_;
  const Family& family_;
  const bool transposes_c_;
  const bool has_dense_accumulators_;
  Matrices matrices_ = {};

 private:
  static Block block_of(const char* data, const Factor& factor, const ByteStrides& strides,
                        const Place& first, int64_t lines, int64_t depth) {
    return {data + strides.offset(first),
            factor.along_k() ? strides.row : strides.column,
            lines,
            depth,
            factor.along_k(),
            factor.format.type};
  }

  const ByteStrides a_strides_;
  const ByteStrides b_strides_;
  const ByteStrides c_strides_;
  const Dtype accumulator_;
  const bool starts_with_bias_;
  const bool ends_with_relu_;
  alignas(kCacheLine) char transposed_[kMergedRows * kMergedRows * sizeof(double)] = {};
};

}  // namespace kb::gemm
