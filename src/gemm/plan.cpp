#include "gemm/plan.h"

#include <algorithm>

#include "gemm/routes/route.h"

namespace kb::gemm {

std::string Plan::name() const {
  return std::string(kernels.isa) + '_' + route->name() + '_' + family().name + '_' +
         std::to_string(kernel().mr) + 'x' + std::to_string(kernel().nr) +
         (product.swapped ? "_swapped" : "");
}

const MicroKernel& Plan::kernel() const { return route->kernel(family()); }

int64_t Plan::shares() const {
  return divide_up(product.count(), share_count) * divide_up(size.rows, share.rows) *
         divide_up(size.columns, share.columns) * depth_parts();
}

int64_t Plan::tasks_in_share() const {
  return divide_up(share_count, task_count) * divide_up(share.rows, task.rows) *
         divide_up(share.columns, task.columns);
}

bool Plan::converts_a() const {
  return family().widens || offset_for(product.a) != 0 || size.depth % family().word_depth != 0;
}

uint32_t Plan::offset_for(const Factor& factor) const {
  const Offset needed = factor.format.type == Dtype::u8 ? Offset::to_signed : Offset::to_unsigned;
  return family().offset == needed ? kTopBits : 0;
}

bool Plan::has_dense_accumulators() const {
  return kernel().least_columns == 1 && size.columns == 1 && product.c.row_stride() == 1 &&
         product.update.epilogue.count == 0;
}

int64_t Plan::accumulator_stride(int64_t columns) const {
  const Family& f = family();
  if (has_dense_accumulators()) return f.word_bytes;
  return spaced_stride(round_up(columns, std::max(f.lanes, kernel().least_columns)) * f.word_bytes);
}

// A single row or column may lie as its transpose does, but takes its bias the other way.
bool Plan::transposes_c() const {
  return (size.columns > 1 && product.c.column_stride() != 1) ||
         (product.swapped && product.has_bias());
}

bool Plan::tiles_can_finish() const {
  const Product& p = product;
  return !transposes_c() && !is_fp8(p.c.format.type) && task.depth >= size.depth &&
         p.update.epilogue.count == p.starts_with_bias() + p.ends_with_relu();
}

}  // namespace kb::gemm
