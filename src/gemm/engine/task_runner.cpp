#include "gemm/engine/task_runner.h"

#include <algorithm>

namespace kb::native {
namespace {

// Rows an odd number of cache lines apart fall in different sets.
int64_t spaced(int64_t row_bytes) { return (divide_up(row_bytes, kCacheLine) | 1) * kCacheLine; }

}  // namespace

TaskRunner::TaskRunner(const Plan& plan)
    : plan_(plan),
      family_(plan.family()),
      tiles_(plan.tiles()),
      stages_a_(plan.stages_a()),
      stages_steps_(plan.stages_steps()),
      transposes_c_(plan.transposes_c()),
      stores_to_c_(plan.stores_to_c()),
      dense_sums_(plan.dense_sums()),
      spaced_strips_(dense_sums_ ? 128 : 16),
      keeps_sums_(plan.block.depth < plan.task.depth || plan.depth_parts() > 1 ||
                  plan.route == Route::axpy),
      heights_(plan.heights()),
      panel_columns_(plan.panel_columns()) {
  const int64_t word = family_.word_bytes;
  const int64_t lanes = family_.lanes;
  const bool is_axpy = plan.route == Route::axpy;
  const bool split = plan.depth_parts() > 1;
  const int64_t sum_columns = split         ? plan.product.n
                              : keeps_sums_ ? plan.task.columns
                                            : plan.block.columns;
  sums_stride_ = spaced(round_up(sum_columns, is_axpy ? panel_columns_ : lanes) * word);
  if (dense_sums_) sums_stride_ = word;
  part_bytes_ = round_up(plan.product.m, lanes) * sums_stride_;

  const int64_t words = round_up(divide_up(plan.block.depth, family_.word_depth), lanes);
  const int64_t b_columns =
      round_up(plan.route == Route::direct ? 1 : plan.block.columns, panel_columns_);
  // For axpy, the last word of B and as many rows as a panel can reach across.
  const int64_t b_words = is_axpy ? 3 + panel_columns_ / plan.product.n : words + lanes;
  const int64_t b_bytes = round_up(b_columns * word, 4 * kCacheLine) * b_words;
  const int64_t staged_rows = !stages_a_                    ? 0
                              : plan.route == Route::hybrid ? kTileRows
                                                            : round_up(plan.block.rows, lanes);
  const int64_t step_bytes =
      plan.block.rows < lanes ? plan.block.rows * word : spaced(staged_rows * word);
  const int64_t a_bytes = stages_steps_ ? round_up(words * step_bytes, kCacheLine) + kCacheLine
                                        : staged_rows * spaced(words * word);
  const int64_t sum_rows = split         ? 0
                           : keeps_sums_ ? round_up(plan.task.rows, lanes) + lanes
                                         : spaced_strips_ * kTileRows;
  const int64_t sums_bytes = round_up(sum_rows * sums_stride_, kCacheLine) + kCacheLine;

  const int64_t b_blocks = plan.keeps_b ? divide_up(plan.task.depth, plan.block.depth) : 1;

  scratch_ =
      Buffer::touched(b_blocks * b_bytes + a_bytes + sums_bytes + kGroupRows * kGroupRows * word);
  for (int64_t i = 0; i < b_blocks; ++i) packed_b_.push_back({scratch_.data<char>() + i * b_bytes});
  staged_a_ = {.data = scratch_.data<char>() + b_blocks * b_bytes,
               .stride = stages_steps_ ? word : spaced(words * word),
               .step = stages_steps_ ? step_bytes : word};
  sums_ = staged_a_.data + a_bytes;
  turned_ = sums_ + sums_bytes;
}

void TaskRunner::stage(const Block& a) {
  const bool make_unsigned = plan_.route != Route::axpy;
  if (stages_steps_) return family_.stage_steps(a, {staged_a_.data, staged_a_.step}, make_unsigned);
  family_.stage(a, {staged_a_.data, staged_a_.stride}, make_unsigned);
}

void TaskRunner::run(const Task& task, const Task* next) {
  const Extent& block = plan_.block;
  const auto b_at = [&](const Task& of, int64_t product, int64_t column, int64_t k) {
    return b_block(product, {0, of.origin.columns + column, of.origin.depth + k},
                   std::min(block.columns, of.size.columns - column),
                   std::min(block.depth, of.size.depth - k));
  };
  const int64_t end = task.product + task.products;
  for (int64_t product = task.product; product < end; ++product) {
    size_t index = 0;
    char* sums = sums_;
    if (matrices_.parts != nullptr) {
      const int64_t part = product * plan_.depth_parts() + task.origin.depth / plan_.task.depth;
      sums = matrices_.parts + part * part_bytes_ + task.origin.rows * sums_stride_ +
             task.origin.columns * family_.word_bytes;
    }
    for (int64_t k = 0; k < task.size.depth; k += block.depth) {
      const int64_t depth = std::min(block.depth, task.size.depth - k);
      Extent origin = {task.origin.rows, 0, task.origin.depth + k};
      if (plan_.stages_block_of_a()) stage(a_block(product, origin, task.size.rows, depth));
      for (int64_t column = 0; column < task.size.columns; column += block.columns) {
        origin.columns = task.origin.columns + column;
        const Visit visit = {
            .product = product,
            .index = index++,
            .origin = origin,
            .size = {task.size.rows, std::min(block.columns, task.size.columns - column), depth},
            .sums = {sums + (keeps_sums_ ? column * family_.word_bytes : 0), sums_stride_},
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
        plan_.route == Route::axpy ? multiply_axpy(visit, next_b) : multiply_tiles(visit, next_b);
      }
    }
  }
}

void TaskRunner::merge(int64_t product, Rows sums, int64_t row, int64_t column, int64_t rows,
                       int64_t columns) {
  const Product& p = plan_.product;
  const int64_t word = family_.word_bytes;
  const int64_t element = bytes_of(p.result);
  const int64_t c_stride = (transposes_c_ ? p.m : p.n) * element;
  const auto store = [&](Rows from, int64_t c_row, int64_t c_column, int64_t height,
                         int64_t width) {
    char* c = matrices_.c + product * p.m * p.n * element + c_row * c_stride + c_column * element;
    const char* bias = matrices_.bias == nullptr ? nullptr : matrices_.bias + c_column * word;
    family_.merge({from, {c, c_stride}, height, width, p.result, &p.epilogue, bias});
  };
  if (dense_sums_) return store(sums, 0, row, 1, rows);
  if (!transposes_c_) return store(sums, row, column, rows, columns);

  const Rows turned = {turned_, kGroupRows * word};
  for (int64_t j = 0; j < columns; j += kGroupRows) {
    for (int64_t i = 0; i < rows; i += kGroupRows) {
      const int64_t height = std::min(kGroupRows, rows - i);
      const int64_t width = std::min(kGroupRows, columns - j);
      family_.transpose({sums.data + i * sums.stride + j * word, sums.stride}, height, width,
                        turned);
      store(turned, column + j, row + i, width, height);
    }
  }
}

}  // namespace kb::native
