#include <algorithm>

#include "backends/native/engine/task_runner.h"

namespace kb::native {

// Packs the block of B, then takes strips of A past it.
void TaskRunner::multiply_tiles(const Visit& visit, const Block& next_b) {
  const Product& p = plan_.product;
  const auto [rows, columns, depth] = visit.size;
  const Block a = a_block(visit.product, visit.origin, rows, depth);
  const Block b = b_block(visit.product, visit.origin, columns, depth);
  if (b.data != packed_from_) tiles_.pack(b, packed_b_);
  packed_from_ = b.data;

  const int64_t step_depth = tiles_.spread * family_.word_depth;
  const int64_t vectors = divide_up(columns * tiles_.spread, family_.lanes);
  const int64_t whole_panels = columns / panel_columns_;
  const int64_t rest_vectors = vectors - whole_panels * family_.tile_vectors;
  const int64_t rest_lanes = columns - (vectors - 1) * family_.lanes;

  Strip strip;
  strip.steps = stages_a_ ? divide_up(depth, step_depth) : depth / step_depth;
  strip.tail_bytes = stages_a_ ? 0 : depth % step_depth * family_.element_bytes;
  strip.a_stride = stages_a_ ? staged_a_.stride : a.stride;

  // While on one strip, the kernels prefetch the next, once for each cache line of A they finish.
  const bool staged_whole = plan_.route == Route::interleaved;
  const Block source = staged_whole ? Block{staged_a_.data, staged_a_.stride} : a;
  const int64_t read_bytes =
      stages_a_ ? strip.steps * family_.word_bytes : depth * family_.element_bytes;
  const int64_t requests = divide_up(read_bytes, kCacheLine) * (whole_panels + (rest_vectors > 0));
  strip.next_stride = source.stride;
  strip.next_step = divide_up(staged_whole ? read_bytes : depth * family_.element_bytes, requests);
  strip.next_b = next_b.data == b.data ? Lookahead{}
                                       : lookahead(next_b, requests * divide_up(rows, kTileRows));

  const bool to_c = visit.last && stores_to_c_;
  const int64_t element = bytes_of(p.result);
  const Rows c = {
      matrices_.c +
          ((visit.product * p.m + visit.origin.rows) * p.n + visit.origin.columns) * element,
      p.n * element};
  const Element sum_type = family_.word_bytes == 8 ? Element::f64 : Element::f32;
  strip.result = to_c ? p.result : sum_type;
  const int64_t group_rows = plan_.swapped || columns <= 2 * family_.lanes ? kGroupRows : kTileRows;

  int64_t group = 0;  // The first row that is not yet merged.
  for (int64_t row = 0; row < rows;) {
    int64_t height = std::min<int64_t>(kTileRows, rows - row);
    while (tiles_.multiply[height - 1][0] == nullptr) --height;
    strip.a = source.data + row * source.stride;
    strip.next_a = strip.a + kTileRows * source.stride;
    if (stages_a_ && !staged_whole) {
      family_.stage({strip.a, a.stride, height, depth, true}, staged_a_, true);
      strip.a = staged_a_.data;
    }
    const Rows sums = {visit.sums.data + (keeps_sums_ ? row : row - group) * sums_stride_,
                       sums_stride_};
    strip.b = packed_b_;
    strip.earlier = visit.first ? Rows{} : sums;
    strip.out = to_c ? Rows{c.data + row * c.stride, c.stride} : sums;
    if (whole_panels > 0) {
      strip.panels = whole_panels;
      strip.last_lanes = family_.lanes;
      tiles_.multiply[height - 1][family_.tile_vectors - 1](strip);
    }
    if (rest_vectors > 0) {
      strip.panels = 1;
      strip.last_lanes = rest_lanes;
      tiles_.multiply[height - 1][rest_vectors - 1](strip);
    }
    row += height;
    if (visit.last && !to_c && (row - group == group_rows || row == rows)) {
      merge(visit.product,
            {visit.sums.data + (keeps_sums_ ? group : 0) * sums_stride_, sums_stride_},
            visit.origin.rows + group, visit.origin.columns, row - group, columns);
      group = row;
    }
  }
}

}  // namespace kb::native
