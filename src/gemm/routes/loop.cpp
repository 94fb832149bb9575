#include "gemm/routes/loop.h"

#include <algorithm>

namespace kb::gemm {

Loop::Loop(const Plan& plan)
    : plan_(plan),
      family_(plan.family()),
      transposes_c_(plan.transposes_c()),
      has_dense_accumulators_(plan.has_dense_accumulators()),
      a_strides_(plan.product.a),
      b_strides_(plan.product.b),
      c_strides_(plan.product.c),
      accumulator_(accumulator_of(plan.product.c.format.type)),
      starts_with_bias_(plan.product.starts_with_bias()),
      ends_with_relu_(plan.product.ends_with_relu()) {}

void Loop::merge(Rows accumulators, const Place& in_c, int64_t rows, int64_t columns) {
  const Product& p = plan_.product;
  const int64_t word = family_.word_bytes;
  const auto store = [&](Rows from, Rows to, int64_t height, int64_t width, int64_t first_bias) {
    const char* bias = matrices_.bias == nullptr ? nullptr : matrices_.bias + first_bias * word;
    family_.merge({from, to, height, width, p.c.format.type, &p.update, bias});
  };
  if (has_dense_accumulators_) return store(accumulators, c_rows(in_c), 1, rows, 0);
  if (!transposes_c_) return store(accumulators, c_rows(in_c), rows, columns, in_c.column);

  const Rows square = {transposed_, kMergedRows * word};
  for (int64_t j = 0; j < columns; j += kMergedRows) {
    for (int64_t i = 0; i < rows; i += kMergedRows) {
      const int64_t height = std::min(kMergedRows, rows - i);
      const int64_t width = std::min(kMergedRows, columns - j);
      family_.transpose(
          {accumulators.data + i * accumulators.stride + j * word, accumulators.stride}, height,
          width, square);
      char* const to = c_rows({in_c.matrix, in_c.row + i, in_c.column + j}).data;
      store(square, {to, c_strides_.column}, width, height, in_c.row + i);
    }
  }
}

}  // namespace kb::gemm
