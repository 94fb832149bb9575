#include "gemm/routes/block_loop.h"

#include <algorithm>

namespace kb::gemm {

BlockLoop::BlockLoop(const Plan& plan, const Needs& needs)
    : Loop(plan),
      keeps_accumulators_(needs.keeps_accumulators || plan.block.depth < plan.task.depth ||
                          plan.depth_parts() > 1),
      parts_(plan),
      offset_of_a_(needs.offset_of_a),
      packs_a_by_step_(plan.packs_a_by_step()) {
  const int64_t word = family_.word_bytes;
  const int64_t lanes = family_.lanes;
  const int64_t words = round_up(plan.words(plan.block.depth), lanes);
  const int64_t a_rows = plan.a_packing == Packing::by_block   ? round_up(plan.block.rows, lanes)
                         : plan.a_packing == Packing::by_strip ? plan.kernel().mr
                                                               : 0;
  const int64_t step_bytes =
      plan.block.rows < lanes ? plan.block.rows * word : spaced_stride(a_rows * word);
  const int64_t a_bytes = packs_a_by_step_ ? round_up(words * step_bytes, kCacheLine) + kCacheLine
                                           : a_rows * spaced_stride(words * word);

  const bool is_split = parts_.count > 1;
  const int64_t stride =
      is_split
          ? parts_.stride
          : plan.accumulator_stride(keeps_accumulators_ ? plan.task.columns : plan.block.columns);
  const int64_t rows = is_split              ? 0
                       : keeps_accumulators_ ? round_up(plan.task.rows, lanes) + lanes
                                             : needs.accumulator_rows;

  memory_ = Buffer::touched(needs.b_bytes + a_bytes + rows * stride + 2 * kCacheLine);
  room_for_b_ = memory_.data<char>();
  packed_a_ = {.data = room_for_b_ + needs.b_bytes,
               .stride = packs_a_by_step_ ? word : spaced_stride(words * word),
               .step = packs_a_by_step_ ? step_bytes : word};
  accumulators_ = {packed_a_.data + a_bytes, stride};
}

void BlockLoop::pack_a(const Block& a) const {
  if (packs_a_by_step_) {
    return family_.pack_a_by_step(a, offset_of_a_, {packed_a_.data, packed_a_.step});
  }
  family_.pack_a(a, offset_of_a_, {packed_a_.data, packed_a_.stride});
}

void BlockLoop::run(const Task& task, const Task* next) {
  const Extent& block = plan_.block;
  const int64_t word = family_.word_bytes;
  const auto b_at = [&](const Task& of, int64_t product, int64_t column, int64_t k) {
    return b_block({product, of.origin.columns + column, of.origin.depth + k},
                   std::min(block.columns, of.size.columns - column),
                   std::min(block.depth, of.size.depth - k));
  };
  const int64_t end = task.product + task.products;
  for (int64_t product = task.product; product < end; ++product) {
    size_t index = 0;
    char* accumulators = accumulators_.data;
    if (matrices_.parts != nullptr) {
      accumulators = matrices_.parts +
                     parts_.offset(product, task.origin.depth / plan_.task.depth) +
                     task.origin.rows * parts_.stride + task.origin.columns * word;
    }
    for (int64_t k = 0; k < task.size.depth; k += block.depth) {
      const int64_t depth = std::min(block.depth, task.size.depth - k);
      Extent origin = {task.origin.rows, 0, task.origin.depth + k};
      if (plan_.a_packing == Packing::by_block) {
        pack_a(a_block({product, origin.rows, origin.depth}, task.size.rows, depth));
      }
      for (int64_t column = 0; column < task.size.columns; column += block.columns) {
        origin.columns = task.origin.columns + column;
        const Visit visit = {
            .product = product,
            .index = index++,
            .origin = origin,
            .size = {task.size.rows, std::min(block.columns, task.size.columns - column), depth},
            .accumulators = {accumulators + (keeps_accumulators_ ? column * word : 0),
                             accumulators_.stride},
            .first = k == 0,
            .last = k + depth == task.size.depth && matrices_.parts == nullptr};
        Block next_b = {};
        if (column + block.columns < task.size.columns) {
          next_b = b_at(task, product, column + block.columns, k);
        } else if (k + depth < task.size.depth) {
          next_b = b_at(task, product, 0, k + depth);
        } else if (product + 1 < end) {
          next_b = b_at(task, product + 1, 0, 0);
        } else if (next != nullptr) {
          next_b = b_at(*next, next->product, 0, 0);
        }
        multiply(visit, next_b);
      }
    }
  }
}

}  // namespace kb::gemm
