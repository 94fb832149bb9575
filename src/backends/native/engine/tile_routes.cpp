#include <algorithm>

#include "backends/native/engine/task_runner.h"

namespace kb::native {

// Takes strips of A past one packed block of B.
class TaskRunner::StripPass {
 public:
  StripPass(TaskRunner& runner, const Visit& visit, const char* packed_b, const Block& next_b);

  void run() {
    const int64_t rows = visit_.size.rows;
    // Where A streams from afar, each row of a strip goes through its own stretch of A. Long
    // straight runs are what the hardware prefetches best.
    const int64_t spacing = runner_.plan_.streams ? rows / kTileRows : 0;
    for (int64_t row = 0; row < spacing; row += kSpacedStrips) {
      multiply_spaced(row, std::min(kSpacedStrips, spacing - row), spacing);
    }
    const bool narrow = visit_.size.columns <= 2 * family_.lanes;
    const int64_t group = to_c_ ? rows : runner_.plan_.swapped || narrow ? kGroupRows : kTileRows;
    for (int64_t row = spacing * kTileRows; row < rows; row += group) {
      multiply_adjacent(row, std::min(group, rows - row));
    }
  }

 private:
  static constexpr int64_t kCloseDistance = 1024;
  // Where the sums of `row` go; `slot` serves if they are merged before the next group.
  char* sums_of(int64_t row, int64_t slot) const {
    return visit_.sums.data + (runner_.keeps_sums_ ? row : slot) * visit_.sums.stride;
  }

  void merge(int64_t row, int64_t slot, int64_t rows) {
    if (!visit_.last || to_c_) return;
    runner_.merge(visit_.product, {sums_of(row, slot), visit_.sums.stride},
                  visit_.origin.rows + row, visit_.origin.columns, rows, visit_.size.columns);
  }

  void multiply_spaced(int64_t first, int64_t strips, int64_t spacing) {
    const int64_t stride = visit_.sums.stride;
    const int64_t sums_spacing = runner_.keeps_sums_ ? spacing : kSpacedStrips;
    multiply({first, spacing, 1}, kTileRows, strips,
             {sums_of(first, 0), sums_spacing * stride, stride});
    for (int64_t r = 0; r < kTileRows; ++r) merge(first + r * spacing, r * kSpacedStrips, strips);
  }

  void multiply_adjacent(int64_t first, int64_t rows) {
    const int64_t stride = visit_.sums.stride;
    int64_t done = 0;
    const auto take = [&](int64_t height, int64_t strips) {
      multiply({first + done, 1, height}, height, strips,
               {sums_of(first + done, done), stride, height * stride});
      done += height * strips;
    };
    if (rows >= kTileRows) take(kTileRows, rows / kTileRows);
    for (int64_t height = kTileRows - 1; done < rows; --height) {
      if (runner_.tiles_.multiply[height - 1][0] == nullptr || rows - done < height) continue;
      take(height, height == 1 ? rows - done : 1);
    }
    merge(first, 0, rows);
  }

  // `rows` counts in rows of the block.
  void multiply(StripRows<int64_t> rows, int64_t height, int64_t strips, StripRows<char*> sums);

  TaskRunner& runner_;
  const Family& family_;
  const Visit& visit_;
  const char* packed_b_;
  const bool to_c_;
  const bool stages_strips_;
  Block a_;
  Rows c_;
  int64_t whole_panels_;
  int64_t rest_vectors_;
  int64_t rest_lanes_;
  int64_t row_bytes_;
  int64_t rest_b_offset_;
  int64_t out_bytes_;
  int64_t panel_ahead_;
  bool read_once_;
  int64_t late_steps_;
  Strips strip_;
};

inline TaskRunner::StripPass::StripPass(TaskRunner& runner, const Visit& visit,
                                        const char* packed_b, const Block& next_b)
    : runner_(runner),
      family_(runner.family_),
      visit_(visit),
      packed_b_(packed_b),
      to_c_(visit.last && runner.stores_to_c_),
      stages_strips_(runner.stages_a_ && runner.plan_.route == Route::hybrid) {
  const Product& p = runner.plan_.product;
  const auto [rows, columns, depth] = visit.size;
  const int64_t element = bytes_of(p.result);
  const int64_t first = (visit.product * p.m + visit.origin.rows) * p.n + visit.origin.columns;
  c_ = {runner.matrices_.c + first * element, p.n * element};
  strip_.result = to_c_ ? p.result : family_.word_bytes == 8 ? Element::f64 : Element::f32;

  const int64_t vectors = divide_up(columns * runner.tiles_.spread, family_.lanes);
  whole_panels_ = columns / runner.panel_columns_;
  rest_vectors_ = vectors - whole_panels_ * family_.tile_vectors;
  rest_lanes_ = columns - (vectors - 1) * family_.lanes;

  const int64_t step_depth = runner.tiles_.spread * family_.word_depth;
  a_ = runner.a_block(visit.product, visit.origin, rows, depth);
  row_bytes_ = depth * family_.element_bytes;
  int64_t read_bytes = row_bytes_;
  if (runner.stages_a_) {
    strip_.steps = divide_up(depth, step_depth);
    strip_.tail_bytes = 0;
    read_bytes = strip_.steps * family_.word_bytes;
  } else {
    strip_.steps = depth / step_depth;
    strip_.tail_bytes = depth % step_depth * family_.element_bytes;
  }
  if (runner.plan_.route == Route::interleaved) {
    a_ = {runner.staged_a_.data, runner.staged_a_.stride};
    row_bytes_ = read_bytes;
  }

  // Kernels prefetch once for each cache line of a row that they finish. A strip that is read
  // only once can be followed closely; otherwise the next strip must arrive during this one.

  const int64_t passes = whole_panels_ + (rest_vectors_ > 0 ? 1 : 0);
  const int64_t requests = divide_up(read_bytes, kCacheLine) * passes;
  const bool read_once = passes == 1 && !stages_strips_;
  const bool follows = read_once && row_bytes_ > kCloseDistance;
  read_once_ = read_once;
  out_bytes_ = bytes_of(strip_.result);
  late_steps_ = follows ? kCloseDistance / (runner.stages_a_ ? family_.word_bytes
                                                             : step_depth * family_.element_bytes)
                        : 0;
  strip_.ahead_step = read_once ? kCacheLine : divide_up(row_bytes_, requests);
  panel_ahead_ = divide_up(read_bytes, kCacheLine) * strip_.ahead_step;
  strip_.next_b = runner.lookahead(next_b, requests * divide_up(rows, kTileRows));

  const int64_t packed_steps = divide_up(depth, step_depth) + (family_.offset ? 1 : 0);
  rest_b_offset_ =
      whole_panels_ * packed_steps * family_.tile_vectors * family_.lanes * family_.word_bytes;
}

inline void TaskRunner::StripPass::multiply(StripRows<int64_t> rows, int64_t height, int64_t strips,
                                            StripRows<char*> sums) {
  const StripRows<const char*> a = {a_.data + rows.data * a_.stride, rows.stride * a_.stride,
                                    rows.next * a_.stride};
  const StripRows<char*> out =
      to_c_ ? StripRows<char*>{c_.data + rows.data * c_.stride, rows.stride * c_.stride,
                               rows.next * c_.stride}
            : sums;
  strip_.a =
      stages_strips_ ? StripRows<const char*>{runner_.staged_a_.data, runner_.staged_a_.stride} : a;
  strip_.ahead = a;
  strip_.out = out;
  strip_.earlier = {nullptr, sums.stride, sums.next};
  strip_.jump = a.next - row_bytes_;
  strip_.late_steps = strip_.jump == 0 ? 0 : late_steps_;
  // Unless the rows run straight on, prefetching starts further along them or at the next strip.
  const int64_t distance = strip_.jump == 0 && read_once_ ? kCloseDistance
                           : late_steps_ > 0              ? kCloseDistance
                                                          : a.next;
  const bool in_one_go = !stages_strips_ && (whole_panels_ == 0 || rest_vectors_ == 0);
  strip_.count = in_one_go ? strips : 1;

  const auto& kernels = runner_.tiles_.multiply[height - 1];
  for (int64_t i = 0; i < strips; i += strip_.count) {
    const char* source = a.data + i * a.next;
    if (stages_strips_) {
      family_.stage({source, a.stride, height, visit_.size.depth, true}, runner_.staged_a_, true);
    } else {
      strip_.a.data = source;
    }
    const auto run_from = [&](int64_t panel, const char* b, int64_t vectors) {
      const int64_t column = panel * runner_.panel_columns_;
      strip_.b = b;
      strip_.ahead.data = source + distance + panel * panel_ahead_;
      strip_.out.data = out.data + i * out.next + column * out_bytes_;
      if (!visit_.first)
        strip_.earlier.data = sums.data + i * sums.next + column * family_.word_bytes;
      kernels[vectors - 1](strip_);
    };
    if (whole_panels_ > 0) {
      strip_.panels = whole_panels_;
      strip_.last_lanes = family_.lanes;
      run_from(0, packed_b_, family_.tile_vectors);
    }
    if (rest_vectors_ > 0) {
      strip_.panels = 1;
      strip_.last_lanes = rest_lanes_;
      run_from(whole_panels_, packed_b_ + rest_b_offset_, rest_vectors_);
    }
  }
}

void TaskRunner::multiply_tiles(const Visit& visit, const Block& next_b) {
  const Block b = b_block(visit.product, visit.origin, visit.size.columns, visit.size.depth);
  PackedBlock& packed = packed_b_[visit.index % packed_b_.size()];
  const bool is_packed = packed.source == b.data;
  if (!is_packed) tiles_.pack(b, packed.data);
  packed.source = b.data;
  const bool next_is_packed = packed_b_[(visit.index + 1) % packed_b_.size()].source == next_b.data;
  StripPass(*this, visit, packed.data, next_is_packed ? Block{} : next_b).run();
}

}  // namespace kb::native
