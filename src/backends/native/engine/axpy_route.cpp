#include <algorithm>
#include <cstring>

#include "backends/native/engine/task_runner.h"

namespace kb::native {

void TaskRunner::multiply_axpy_strips(AxpyStrip& strip, Rows sums, int64_t rows) const {
  for (int64_t row = 0; row < rows;) {
    int64_t height = std::min<int64_t>(kTileRows, rows - row);
    while (family_.axpy[height - 1] == nullptr) --height;
    strip.a = staged_a_.data + row * staged_a_.stride;
    strip.sums = {sums.data + row * sums.stride, sums.stride};
    family_.axpy[height - 1](strip);
    row += height;
  }
}

// Adds a few rows of B, times the staged columns of A, to the task's sums.
void TaskRunner::multiply_axpy(const Visit& visit, const Block& next_b) {
  const auto [rows, columns, depth] = visit.size;
  const int64_t word = family_.word_bytes;
  const int64_t element = family_.element_bytes;
  if (visit.first) {
    for (int64_t row = 0; row < rows; ++row) {
      std::memset(visit.sums.data + row * sums_stride_, 0,
                  round_up(columns, panel_columns_) * word);
    }
  }

  const Block b = b_block(visit.product, visit.origin, columns, depth);
  AxpyStrip strip = {.a_stride = staged_a_.stride,
                     .b = b.data,
                     .b_stride = b.stride,
                     .steps = divide_up(depth, family_.word_depth),
                     .panels = depth % family_.word_depth == 0 ? columns / panel_columns_ : 0};
  strip.next_b = lookahead(next_b, strip.steps * strip.panels * divide_up(rows, kTileRows));
  multiply_axpy_strips(strip, visit.sums, rows);

  // Panels that reach past a row's end or the last row go through a padded copy.
  const int64_t done = strip.panels * panel_columns_;
  char* padded = packed_b_.front().data;
  strip.b = padded;
  strip.b_stride = panel_columns_ * element;
  strip.panels = 1;
  for (int64_t column = done; column < columns; column += panel_columns_) {
    std::memset(padded, 0, strip.steps * family_.word_depth * strip.b_stride);
    for (int64_t k = 0; k < depth; ++k) {
      std::memcpy(padded + k * strip.b_stride, b.data + k * b.stride + column * element,
                  std::min(panel_columns_, columns - column) * element);
    }
    multiply_axpy_strips(strip, {visit.sums.data + column * word, sums_stride_}, rows);
  }
  if (visit.last)
    merge(visit.product, visit.sums, visit.origin.rows, visit.origin.columns, rows, columns);
}

}  // namespace kb::native
