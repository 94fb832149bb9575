#include <algorithm>
#include <cstring>

#include "backends/native/engine/task_runner.h"

namespace kb::native {
namespace {

// How far ahead a single strip prefetches.
constexpr int64_t kSweepDistance = 512;

}  // namespace

// Each strip of rows goes across the same few rows of B. Between them, they prefetch `next`.
void TaskRunner::sweep(AxpyStrip strip, int64_t rows, const char* next) const {
  const int64_t panel_bytes = panel_columns_ * family_.element_bytes;
  strip.ahead = next;
  for (int64_t done = 0; done < rows;) {
    const int64_t height = next_strips(rows - done, heights_).height;
    strip.ahead_step = divide_up(panel_bytes * height, rows);
    family_.axpy[height - 1](strip);
    strip.a += height * strip.a_stride;
    strip.sums.data += height * strip.sums.stride;
    strip.ahead += strip.panels * strip.ahead_step;
    done += height;
  }
}

// Rows of B that end inside a word, or too near the end of B, go through a padded copy.
void TaskRunner::sweep_padded(AxpyStrip strip, int64_t rows, int64_t columns, int64_t depth) const {
  char* padded = packed_b_.front().data;
  const Block b = {strip.b, strip.b_stride};
  const int64_t element = family_.element_bytes;
  strip.b = padded;
  strip.b_stride = panel_columns_ * element;
  strip.panels = 1;
  for (int64_t column = 0; column < columns; column += panel_columns_) {
    std::memset(padded, 0, strip.steps * family_.word_depth * strip.b_stride);
    for (int64_t k = 0; k < depth; ++k) {
      std::memcpy(padded + k * strip.b_stride, b.data + k * b.stride + column * element,
                  std::min(panel_columns_, columns - column) * element);
    }
    sweep(strip, rows, padded);
    strip.sums.data += panel_columns_ * family_.word_bytes;
  }
}

// Adds the block of B, times the staged columns of A, to the task's sums.
void TaskRunner::multiply_axpy(const Visit& visit, const Block& next_b) {
  const Product& p = plan_.product;
  const auto [rows, columns, depth] = visit.size;
  const int64_t element = family_.element_bytes;
  const int64_t panels = units_covering(columns, panel_columns_);
  for (int64_t row = 0; visit.first && row < rows; ++row) {
    std::memset(visit.sums.data + row * sums_stride_, 0,
                panels * panel_columns_ * family_.word_bytes);
  }

  const Block b = b_block(visit.product, visit.origin, columns, depth);
  const char* end_of_b = matrices_.b + p.batch * p.n * p.k * element;
  const auto strip_at = [&](int64_t k, int64_t steps, int64_t spacing) -> AxpyStrip {
    return {.a = staged_a_.data + units_within(k, family_.word_depth) * family_.word_bytes,
            .a_stride = staged_a_.stride,
            .b = b.data + k * b.stride,
            .b_stride = b.stride,
            .steps = steps,
            .spacing = spacing,
            .panels = panels,
            .sums = visit.sums,
            .corrected_steps = k == 0 ? units_covering(b.depth, family_.word_depth) : 0};
  };

  // A single strip takes rows of B from stretches far apart, each of which is then one long run.
  // An odd spacing keeps those out of each other's cache sets. Where a word takes several long
  // rows, those are runs enough.
  int64_t k = 0;
  const bool one_strip = rows <= kTileRows && (heights_ >> rows & 1) != 0;
  const bool short_rows = b.stride <= 4 * kSweepDistance;
  if (one_strip && (short_rows || family_.word_depth == 1) && depth > 2 * plan_.sweep_depth) {
    const int64_t safe_rows = (end_of_b - b.data - panels * panel_columns_ * element) / b.stride;
    const int64_t spacing = (std::min(depth, safe_rows) / plan_.sweep_depth - 1) | 1;
    if (spacing > 0) {
      const int64_t word_stride = family_.word_depth * b.stride;
      const int64_t distance =
          short_rows ? round_up(2 * kSweepDistance, word_stride) : kSweepDistance;
      sweep(strip_at(0, plan_.sweep_depth / family_.word_depth, spacing), rows, b.data + distance);
      k = spacing * plan_.sweep_depth;
    }
  }
  for (; k < depth; k += plan_.sweep_depth) {
    const int64_t now = std::min(plan_.sweep_depth, depth - k);
    const AxpyStrip strip = strip_at(k, units_covering(now, family_.word_depth), 1);
    // The last panel may read on into the next row: those columns' sums are never used.
    const int64_t readable = end_of_b - (strip.b + (now - 1) * b.stride);
    const bool whole_words = strip.steps * family_.word_depth == now;
    AxpyStrip part = strip;
    part.panels =
        whole_words ? std::min(panels, units_within(readable, panel_columns_ * element)) : 0;
    const char* next = k + now < depth ? strip.b + now * b.stride : next_b.data;
    if (one_strip && !short_rows) next = strip.b + kSweepDistance;
    if (part.panels > 0) sweep(part, rows, next != nullptr && plan_.prefetches ? next : strip.b);
    if (const int64_t done = part.panels * panel_columns_; done < columns) {
      part.b += done * element;
      part.sums.data += done * family_.word_bytes;
      sweep_padded(part, rows, columns - done, now);
    }
  }
  if (!visit.last) return;
  merge(visit.product, visit.sums, visit.origin.rows, visit.origin.columns, rows, columns);
}

}  // namespace kb::native
