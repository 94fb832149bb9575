#include <algorithm>
#include <cstring>

#include "gemm/engine/task_runner.h"

namespace kb::native {
namespace {

// How far along its rows a strip prefetches, if it is the only one and if it is not.
constexpr int64_t kAloneDistance = 512;
constexpr int64_t kSharedDistance = 128;

}  // namespace

// Each strip of rows goes across the same few rows of B. Between them, they prefetch `next`; or
// without that, each prefetches at `distance` for itself.
void TaskRunner::sweep(AxpyStrip strip, int64_t rows, int64_t distance, const char* next) const {
  const int64_t panel_bytes = panel_columns_ * family_.element_bytes;
  strip.ahead = next != nullptr ? next : strip.b + distance;
  strip.ahead_step = panel_bytes;
  for (int64_t done = 0; done < rows;) {
    const int64_t height = next_strips(rows - done, heights_).height;
    if (next != nullptr) strip.ahead_step = divide_up(panel_bytes * height, rows);
    family_.axpy[height - 1](strip);
    strip.a += height * strip.a_stride;
    strip.sums.data += height * strip.sums.stride;
    if (next != nullptr) strip.ahead += strip.panels * strip.ahead_step;
    done += height;
  }
}

// Copies rows of B to where they can be read in whole words and panels.
Block TaskRunner::padded(const Block& b) const {
  char* copy = packed_b_.front().data;
  const int64_t row_bytes = b.lines * family_.element_bytes;
  const int64_t stride = round_up(row_bytes, kCacheLine);
  for (int64_t k = 0; k < b.depth; ++k) {
    std::memcpy(copy + k * stride, b.data + k * b.stride, row_bytes);
  }
  std::memset(copy + b.depth * stride, 0, (-b.depth & (family_.word_depth - 1)) * stride);
  return {copy, stride, b.lines, b.depth};
}

// Adds the block of B, times the staged columns of A, to the task's sums.
void TaskRunner::multiply_axpy(const Visit& visit, const Block& next_b) {
  const Product& p = plan_.product;
  const auto [rows, columns, depth] = visit.size;
  const int64_t element = family_.element_bytes;
  const int64_t word_depth = family_.word_depth;
  const int64_t panels = units_covering(columns, panel_columns_);
  for (int64_t row = 0; visit.first && row < rows; ++row) {
    std::memset(visit.sums.data + row * sums_stride_, 0,
                panels * panel_columns_ * family_.word_bytes);
  }

  const Block b = b_block(visit.product, visit.origin, columns, depth);
  const auto strip_at = [&](int64_t k, int64_t count, int64_t spacing) -> AxpyStrip {
    return {.a = staged_a_.data + units_within(k, family_.word_depth) * staged_a_.step,
            .a_stride = staged_a_.stride,
            .a_step = staged_a_.step,
            .b = b.data + k * b.stride,
            .b_stride = b.stride,
            .steps = units_covering(count, family_.word_depth),
            .spacing = spacing,
            .panels = panels,
            .sums = visit.sums,
            .corrected_steps = k == 0 ? units_covering(b.depth, family_.word_depth) : 0};
  };

  // The last panel may read on into the next rows, as those columns' sums are never used; but not
  // past the end of B.
  const char* end_of_b = matrices_.b + p.batch * p.n * p.k * element;
  const int64_t spare_bytes = end_of_b - b.data - panels * panel_columns_ * element;
  const int64_t safe_depth = spare_bytes < 0 ? 0 : std::min(depth, spare_bytes / b.stride + 1);
  const int64_t in_place = safe_depth & -word_depth;

  // Where rows of B are short, a single strip takes them from stretches far apart, each of which is
  // then one long run. An odd spacing keeps those out of each other's cache sets.
  int64_t k = 0;
  const bool one_strip = is_one_strip(rows, heights_);
  const bool short_rows = b.stride <= 4 * kAloneDistance;
  const int64_t distance = !one_strip   ? kSharedDistance
                           : short_rows ? round_up(2 * kAloneDistance, word_depth * b.stride)
                                        : kAloneDistance;
  if (one_strip && short_rows && plan_.spills && in_place > 2 * plan_.sweep_depth) {
    const int64_t spacing = (in_place / plan_.sweep_depth - 1) | 1;
    sweep(strip_at(0, plan_.sweep_depth, spacing), rows, distance, nullptr);
    k = spacing * plan_.sweep_depth;
  }
  for (; k < in_place; k += plan_.sweep_depth) {
    const int64_t now = std::min(plan_.sweep_depth, in_place - k);
    const char* next = k + now < depth ? b.data + (k + now) * b.stride : next_b.data;
    sweep(strip_at(k, now, 1), rows, plan_.spills ? distance : 0,
          plan_.from_memory && !one_strip ? next : nullptr);
  }
  if (in_place < depth) {
    AxpyStrip strip = strip_at(in_place, depth - in_place, 1);
    const Block copy = padded({strip.b, b.stride, columns, depth - in_place});
    strip.b = copy.data;
    strip.b_stride = copy.stride;
    sweep(strip, rows, 0, nullptr);
  }
  if (!visit.last) return;
  merge(visit.product, visit.sums, visit.origin.rows, visit.origin.columns, rows, columns);
}

}  // namespace kb::native
