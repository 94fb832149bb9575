#include "gemm/engine/strip_pass.h"

#include <algorithm>
#include <utility>

namespace kb::native {
namespace {

// How far ahead in its rows a strip is prefetched, where it is read only once.
constexpr int64_t kCloseDistance = 1536;

}  // namespace

inline TaskRunner::StripPass::StripPass(TaskRunner& runner, const Visit& visit, const Block& b,
                                        const char* packed_b, const Block& next_b)
    : runner_(runner),
      family_(runner.family_),
      visit_(visit),
      to_c_(visit.last && runner.stores_to_c_),
      stages_strips_(runner.stages_a_ && runner.plan_.route == Route::hybrid) {
  const int64_t step_depth = runner.tiles_.spread * family_.word_depth;
  const int64_t all_steps = units_covering(visit.size.depth, step_depth);
  locate_a(step_depth, all_steps);
  locate_b(b, packed_b, all_steps);
  locate_c();

  strips_.ahead_step = 0;
  strips_.next_b.runs = 0;
  // From a cache, prefetching costs more than it gains, except in tiles with time to spare.
  const bool has_time = runner.tiles_.spread == 1 && runner.plan_.packs_b() && all_steps >= 16;
  strips_.prefetches = runner.plan_.from_memory || (runner.plan_.spills && has_time);
  strips_.far_sums = runner.plan_.spills && all_steps >= (runner.plan_.from_memory ? 16 : 192) &&
                     (to_c_ || runner.keeps_sums_);
  if (strips_.prefetches) plan_prefetches(next_b);
}

inline void TaskRunner::StripPass::locate_a(int64_t step_depth, int64_t all_steps) {
  const auto [rows, columns, depth] = visit_.size;
  a_ = runner_.a_block(visit_.product, visit_.origin, rows, depth);
  row_bytes_ = depth * family_.element_bytes;
  if (runner_.stages_a_) {
    step_bytes_ = family_.word_bytes;
    strips_.steps = all_steps;
    strips_.tail_bytes = 0;
  } else {
    step_bytes_ = step_depth * family_.element_bytes;
    strips_.steps = units_within(depth, step_depth);
    strips_.tail_bytes = row_bytes_ - strips_.steps * step_bytes_;
  }
  strips_.a_step = step_bytes_;
  if (runner_.plan_.route == Route::interleaved) {
    a_ = {runner_.staged_a_.data, runner_.staged_a_.stride};
    strips_.a_step = runner_.staged_a_.step;
    row_bytes_ = all_steps * step_bytes_;
  } else if (!a_.along_k) {
    strips_.a_step = std::exchange(a_.stride, step_bytes_);
  }
}

inline void TaskRunner::StripPass::locate_b(const Block& b, const char* packed_b,
                                            int64_t all_steps) {
  const int64_t columns = b.lines;
  const int64_t vector_bytes = family_.lanes * family_.word_bytes;
  const int64_t width = family_.tile_vectors;
  const int64_t vectors = units_covering(columns * runner_.tiles_.spread, family_.lanes);
  const int64_t panels = units_within(columns, runner_.panel_columns_);
  const int64_t rest_vectors = vectors - panels * width;
  whole_ = {0, panels, width, family_.lanes, packed_b, width * vector_bytes};
  strips_.next_panel = whole_.step * (all_steps + (family_.offset ? 1 : 0));
  rest_ = {.first = panels,
           .count = rest_vectors > 0 ? 1 : 0,
           .vectors = rest_vectors,
           .last_lanes = columns - (vectors - 1) * family_.lanes,
           .data = packed_b + panels * strips_.next_panel,
           .step = rest_vectors * vector_bytes};
  if (runner_.plan_.route == Route::direct) {
    strips_.next_panel = whole_.step;
    whole_.data = b.data;
    whole_.step = b.stride;
    rest_.data = packed_b;
  }
}

inline void TaskRunner::StripPass::locate_c() {
  const Product& p = runner_.plan_.product;
  const int64_t element = bytes_of(p.result);
  const int64_t first = (visit_.product * p.m + visit_.origin.rows) * p.n + visit_.origin.columns;
  c_ = {runner_.matrices_.c + first * element, p.n * element};
  strips_.result = to_c_ ? p.result : family_.word_bytes == 8 ? Element::f64 : Element::f32;

  strips_.relu = to_c_ && p.ends_with_relu();
  strips_.bias = nullptr;
  bias_ = to_c_ && p.starts_with_bias()
              ? runner_.matrices_.bias + visit_.origin.columns * family_.word_bytes
              : nullptr;
}

// A strip that is read once is followed closely. Otherwise the next must arrive during this one.
void TaskRunner::StripPass::plan_prefetches(const Block& next_b) {
  const int64_t passes = whole_.count + rest_.count;
  const int64_t lines = divide_up(strips_.steps * step_bytes_ + strips_.tail_bytes, kCacheLine);
  if (strips_.a_step == step_bytes_) {
    follows_closely_ = passes == 1 && !stages_strips_;
    strips_.ahead_step = follows_closely_ ? kCacheLine : divide_up(row_bytes_, lines * passes);
    panel_ahead_ = lines * strips_.ahead_step;
  }
  if (next_b.data == nullptr) return;

  int64_t runs = next_b.along_k ? next_b.lines : next_b.depth;
  int64_t run_bytes = (next_b.along_k ? next_b.depth : next_b.lines) * family_.element_bytes;
  if (run_bytes == next_b.stride) {
    run_bytes *= runs;
    runs = 1;
  }
  const int64_t requests = lines * passes * divide_up(visit_.size.rows, kTileRows);
  const int64_t burst = divide_up(run_bytes, std::max<int64_t>(requests / runs, 1));
  strips_.next_b = {next_b.data, next_b.stride, run_bytes, runs, 0, round_up(burst, kCacheLine)};
}

inline void TaskRunner::StripPass::run() {
  const int64_t rows = visit_.size.rows;
  // Where A streams from afar, each row of a strip goes through its own stretch of A. Long
  // straight runs are what the hardware prefetches best.
  const int64_t height = runner_.plan_.spaced_rows;
  const int64_t spacing = height > 0 && rows >= height ? (rows / height - 1) | 1 : 0;
  for (int64_t row = 0; row < spacing; row += runner_.spaced_strips_) {
    multiply_spaced(row, std::min(runner_.spaced_strips_, spacing - row), spacing);
  }
  const bool small_rows = visit_.size.columns <= 4 * family_.lanes;
  const int64_t group = to_c_ ? rows : runner_.transposes_c_ || small_rows ? kGroupRows : kTileRows;
  for (int64_t row = spacing * height; row < rows; row += group) {
    multiply_adjacent(row, std::min(group, rows - row));
  }
}

inline char* TaskRunner::StripPass::sums_of(int64_t row, int64_t slot) const {
  return visit_.sums.data + (runner_.keeps_sums_ ? row : slot) * visit_.sums.stride;
}

inline void TaskRunner::StripPass::merge(int64_t row, int64_t slot, int64_t rows) {
  if (!visit_.last || to_c_) return;
  runner_.merge(visit_.product, {sums_of(row, slot), visit_.sums.stride}, visit_.origin.rows + row,
                visit_.origin.columns, rows, visit_.size.columns);
}

void TaskRunner::StripPass::multiply_spaced(int64_t first, int64_t strips, int64_t spacing) {
  const int64_t stride = visit_.sums.stride;
  const int64_t height = runner_.plan_.spaced_rows;
  const int64_t sums_spacing = runner_.keeps_sums_ ? spacing : runner_.spaced_strips_;
  multiply({first, spacing, 1}, height, strips, {sums_of(first, 0), sums_spacing * stride, stride});
  for (int64_t r = 0; r < height; ++r) {
    merge(first + r * spacing, r * runner_.spaced_strips_, strips);
  }
}

inline void TaskRunner::StripPass::multiply_adjacent(int64_t first, int64_t rows) {
  const int64_t stride = visit_.sums.stride;
  for (int64_t done = 0; done < rows;) {
    const auto [height, strips] = next_strips(rows - done, runner_.heights_);
    multiply({first + done, 1, height}, height, strips,
             {sums_of(first + done, done), stride, height * stride});
    done += height * strips;
  }
  merge(first, 0, rows);
}

inline void TaskRunner::StripPass::multiply(StripRows<int64_t> rows, int64_t height, int64_t strips,
                                            StripRows<char*> sums) {
  const StripRows<const char*> a = {a_.data + rows.data * a_.stride, rows.stride * a_.stride,
                                    rows.next * a_.stride};
  StripRows<char*> out = sums;
  if (to_c_) {
    out = {c_.data + rows.data * c_.stride, rows.stride * c_.stride, rows.next * c_.stride};
  }
  strips_.a = a;
  if (stages_strips_) strips_.a = {runner_.staged_a_.data, runner_.staged_a_.stride};
  strips_.ahead = a;
  strips_.out = out;
  strips_.earlier = {nullptr, sums.stride, sums.next};

  strips_.jump = a.next - row_bytes_;
  const bool close = follows_closely_ && (strips_.jump == 0 || row_bytes_ > kCloseDistance);
  const int64_t distance = close ? kCloseDistance : strips_.prefetches ? a.next : 0;
  strips_.late_steps = close && strips_.jump != 0 ? units_within(kCloseDistance, step_bytes_) : 0;

  // A strip must stay in cache between its whole panels and the rest.
  const bool mixed = whole_.count > 0 && rest_.count > 0 && runner_.plan_.from_memory;
  strips_.count = stages_strips_ || mixed ? 1 : strips;
  for (int64_t i = 0; i < strips; i += strips_.count) {
    const char* source = a.data + i * a.next;
    if (stages_strips_) {
      runner_.stage({source, a.stride, height, visit_.size.depth, true});
    } else {
      strips_.a.data = source;
    }
    const auto multiply_panels = [&](const Panels& panels) {
      const int64_t column = panels.first * runner_.panel_columns_;
      strips_.panels = panels.count;
      strips_.last_lanes = panels.last_lanes;
      strips_.b = panels.data;
      strips_.b_step = panels.step;
      strips_.ahead.data = source + distance + panels.first * panel_ahead_;
      strips_.out.data = out.data + i * out.next + column * bytes_of(strips_.result);
      if (bias_ != nullptr) strips_.bias = bias_ + column * family_.word_bytes;
      if (!visit_.first) {
        strips_.earlier.data = sums.data + i * sums.next + column * family_.word_bytes;
      }
      runner_.tiles_.multiply[height - 1][panels.vectors - 1](strips_);
    };
    if (whole_.count > 0) multiply_panels(whole_);
    if (rest_.count > 0) multiply_panels(rest_);
  }
}

void TaskRunner::multiply_tiles(const Visit& visit, const Block& next_b) {
  const Block b = b_block(visit.product, visit.origin, visit.size.columns, visit.size.depth);
  const size_t slot = plan_.keeps_b ? visit.index : 0;
  PackedBlock& packed = packed_b_[slot];
  // Read in place, the last panel could reach past the end of B.
  const int64_t in_place = plan_.route == Route::direct ? b.lines & -panel_columns_ : 0;
  if (packed.source != b.data && in_place < b.lines) {
    tiles_.pack({b.data + in_place * family_.element_bytes, b.stride, b.lines - in_place, b.depth,
                 b.along_k},
                packed.data);
  }
  packed.source = b.data;
  const bool has_next = packed_b_[slot + 1 < packed_b_.size() ? slot + 1 : 0].source == next_b.data;
  StripPass(*this, visit, b, packed.data, has_next ? Block{} : next_b).run();
}

}  // namespace kb::native
