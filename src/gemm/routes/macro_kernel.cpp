#include "gemm/routes/macro_kernel.h"

#include <algorithm>
#include <utility>

#include "gemm/routes/strips.h"

namespace kb::gemm {
namespace {

// How far ahead in its rows a strip is prefetched, where it is read only once.
constexpr int64_t kCloseDistance = 1536;

int64_t spaced_strips_in(const Plan& plan) { return plan.has_dense_accumulators() ? 128 : 16; }

int64_t packed_blocks_in(const Plan& plan) {
  return plan.keeps_b ? divide_up(plan.task.depth, plan.block.depth) : 1;
}

// Of a B that is read in place, only the last panel is packed.
int64_t packed_block_bytes(const Plan& plan) {
  const Family& family = plan.family();
  const int64_t columns =
      round_up(plan.b_packing == Packing::never ? 1 : plan.block.columns, plan.kernel().nr);
  const int64_t words = round_up(plan.words(plan.block.depth), family.lanes) + family.lanes;
  return round_up(columns * family.word_bytes, 4 * kCacheLine) * words;
}

}  // namespace

MacroKernel::MacroKernel(const Plan& plan, const TileKernel& kernel, bool finishes_c)
    : BlockLoop(plan, {.b_bytes = packed_blocks_in(plan) * packed_block_bytes(plan),
                       .accumulator_rows = spaced_strips_in(plan) * kernel.mr,
                       .offset_of_a = plan.offset_for(plan.product.a)}),
      kernel_(kernel),
      finishes_c_(finishes_c),
      result_bytes_(plan.product.c.format.bytes_of(1)),
      spaced_strips_(spaced_strips_in(plan)) {
  for (int64_t i = 0; i < packed_blocks_in(plan); ++i) {
    packed_b_.push_back({room_for_b_ + i * packed_block_bytes(plan)});
  }
  call_.stored = plan.product.a.format.type;
  call_.offset = plan.offset_for(plan.product.a);
}

void MacroKernel::begin_call(const Matrices& matrices) {
  Loop::begin_call(matrices);
  for (PackedBlock& block : packed_b_) block.source = nullptr;
}

inline void MacroKernel::locate_a(int64_t all_steps) {
  const auto [rows, columns, depth] = visit_->size;
  a_ = a_block(visit_->in_a(), rows, depth);
  row_bytes_ = depth * family_.element_bytes;
  if (plan_.packs_a()) {
    step_bytes_ = family_.word_bytes;
    call_.steps = all_steps;
  } else {
    step_bytes_ = kernel_.kr * family_.element_bytes;
    call_.steps = units_within(depth, kernel_.kr);
    call_.tail_bytes = row_bytes_ - call_.steps * step_bytes_;
  }
  call_.a_step = step_bytes_;
  if (plan_.a_packing == Packing::by_block) {
    a_ = {packed_a_.data, packed_a_.stride};
    call_.a_step = packed_a_.step;
    row_bytes_ = all_steps * step_bytes_;
  } else if (!a_.along_k) {
    call_.a_step = std::exchange(a_.stride, step_bytes_);
  }
}

inline void MacroKernel::locate_b(const Block& b, const char* packed_b, int64_t all_steps) {
  const int64_t columns = b.lines;
  const int64_t vector_bytes = family_.lanes * family_.word_bytes;
  const int64_t width = kernel_.vectors;
  const int64_t vectors = units_covering(columns * kernel_.spread, family_.lanes);
  const int64_t panels = units_within(columns, kernel_.nr);
  const int64_t rest_vectors = vectors - panels * width;
  whole_ = {0, panels, width, family_.lanes, packed_b, width * vector_bytes};
  call_.next_panel = whole_.step * (all_steps + (family_.offset == Offset::none ? 0 : 1));
  rest_ = {.first = panels,
           .count = rest_vectors > 0 ? 1 : 0,
           .vectors = rest_vectors,
           .last_lanes = columns - (vectors - 1) * family_.lanes,
           .data = packed_b + panels * call_.next_panel,
           .step = rest_vectors * vector_bytes};
  if (plan_.b_packing == Packing::never) {
    call_.next_panel = whole_.step;
    whole_.data = b.data;
    whole_.step = b.stride;
    rest_.data = packed_b;
  }
}

void MacroKernel::plan_prefetches(int64_t all_steps, const Block& next_b) {
  auto& by_line = call_.prefetch.by_line;
  // From a cache, prefetching costs more than it gains, except in tiles with time to spare.
  const bool has_time = kernel_.spread == 1 && plan_.b_packing != Packing::never && all_steps >= 16;
  by_line.enabled = plan_.from_memory || has_time;
  by_line.step = by_line.next_b.runs = panel_ahead_ = 0;
  follows_closely_ = false;
  call_.prefetch.output.enabled = all_steps >= (plan_.from_memory ? 16 : 192);
  if (!by_line.enabled) return;

  // A strip that is read once is followed closely. Otherwise the next must arrive during this one.
  const int64_t passes = whole_.count + rest_.count;
  const int64_t lines = divide_up(call_.steps * step_bytes_ + call_.tail_bytes, kCacheLine);
  if (call_.a_step == step_bytes_) {
    follows_closely_ = passes == 1 && plan_.a_packing != Packing::by_strip;
    by_line.step = follows_closely_ ? kCacheLine : divide_up(row_bytes_, lines * passes);
    panel_ahead_ = lines * by_line.step;
  }
  if (next_b.data == nullptr) return;

  int64_t runs = next_b.along_k ? next_b.lines : next_b.depth;
  int64_t run_bytes = (next_b.along_k ? next_b.depth : next_b.lines) * family_.element_bytes;
  if (run_bytes == next_b.stride) {
    run_bytes *= runs;
    runs = 1;
  }
  const int64_t requests = lines * passes * divide_up(visit_->size.rows, kernel_.mr);
  const int64_t burst = divide_up(run_bytes, std::max<int64_t>(requests / runs, 1));
  by_line.next_b = {next_b.data, next_b.stride, run_bytes, runs, 0, round_up(burst, kCacheLine)};
}

inline char* MacroKernel::accumulators_of(int64_t row, int64_t slot) const {
  return visit_->accumulators.data +
         (keeps_accumulators_ ? row : slot) * visit_->accumulators.stride;
}

inline void MacroKernel::merge_rows(int64_t row, int64_t slot, int64_t rows) {
  if (!visit_->last || to_c_) return;
  merge({accumulators_of(row, slot), visit_->accumulators.stride}, visit_->in_c(row), rows,
        visit_->size.columns);
}

// Points the prefetches at some strips, and returns the part of them that depends on the panel.
MacroKernel::Ahead MacroKernel::aim_prefetches(StripRows<const char*> a, StripRows<char*> c,
                                               StripRows<char*> accumulators) {
  auto& by_line = call_.prefetch.by_line;
  by_line.rows = a;
  by_line.jump = a.next - row_bytes_;
  const bool close = follows_closely_ && (by_line.jump == 0 || row_bytes_ > kCloseDistance);
  by_line.late_steps = close ? units_within(kCloseDistance, step_bytes_) : 0;

  // What the tiles or the merge will write, unless it is at hand or comes with the addend.
  const bool writes_c = visit_->last && !transposes_c_;
  const StripRows<char*> written = writes_c ? c : accumulators;
  call_.prefetch.output.rows = {nullptr, written.stride, written.next};
  call_.prefetch.output.panel_bytes = kernel_.nr * (writes_c ? result_bytes_ : family_.word_bytes);
  return {a.data + (close ? kCloseDistance : a.next),
          writes_c || (keeps_accumulators_ && visit_->first) ? written.data : nullptr};
}

inline void MacroKernel::multiply_strips(StripRows<int64_t> rows, int64_t height, int64_t strips,
                                         StripRows<char*> accumulators) {
  const auto rows_of = [&](auto* first, int64_t stride) {
    return StripRows<decltype(first)>{first + rows.data * stride, rows.stride * stride,
                                      rows.next * stride};
  };
  const bool packs_strips = plan_.a_packing == Packing::by_strip;
  const StripRows<const char*> a = rows_of(a_.data, a_.stride);
  const StripRows<char*> c = rows_of(c_.data, c_.stride);
  const StripRows<char*> out = to_c_ ? c : accumulators;
  const Ahead ahead = plan_.beyond_l2 ? aim_prefetches(a, c, accumulators) : Ahead{};
  TileOutput& output = call_.output;
  call_.a = packs_strips ? StripRows<const char*>{packed_a_.data, packed_a_.stride} : a;
  output.rows = out;
  output.addend = {nullptr, accumulators.stride, accumulators.next};

  // A strip must stay in cache between its whole panels and the rest.
  const bool mixed = whole_.count > 0 && rest_.count > 0 && plan_.from_memory;
  call_.strips = packs_strips || mixed ? 1 : strips;
  for (int64_t i = 0; i < strips; i += call_.strips) {
    if (packs_strips) {
      pack_a({a.data + i * a.next, a.stride, height, visit_->size.depth, true, a_.type});
    } else {
      call_.a.data = a.data + i * a.next;
    }
    const auto multiply_panels = [&](const Panels& panels) __attribute__((always_inline)) {
      const int64_t column = panels.first * kernel_.nr;
      call_.panels = panels.count;
      call_.b = panels.data;
      call_.b_step = panels.step;
      output.last_lanes = panels.last_lanes;
      output.rows.data =
          out.data + i * out.next + column * (to_c_ ? result_bytes_ : family_.word_bytes);
      if (bias_ != nullptr) output.bias = bias_ + column * family_.word_bytes;
      if (!visit_->first) {
        output.addend.data =
            accumulators.data + i * accumulators.next + column * family_.word_bytes;
      }
      if (ahead.in_a != nullptr) {
        call_.prefetch.by_line.rows.data = ahead.in_a + i * a.next + panels.first * panel_ahead_;
      }
      if (auto& written = call_.prefetch.output; ahead.written != nullptr) {
        written.rows.data =
            ahead.written + i * written.rows.next + panels.first * written.panel_bytes;
      }
      kernel_.multiply[height - 1][panels.vectors - 1](call_);
    };
    if (whole_.count > 0) multiply_panels(whole_);
    if (rest_.count > 0) multiply_panels(rest_);
  }
}

void MacroKernel::multiply_spaced(int64_t first, int64_t strips, int64_t spacing) {
  const int64_t stride = visit_->accumulators.stride;
  const int64_t height = plan_.spaced_rows;
  const int64_t slots_apart = keeps_accumulators_ ? spacing : spaced_strips_;
  multiply_strips({first, spacing, 1}, height, strips,
                  {accumulators_of(first, 0), slots_apart * stride, stride});
  for (int64_t r = 0; r < height; ++r) merge_rows(first + r * spacing, r * spaced_strips_, strips);
}

inline void MacroKernel::multiply_adjacent(int64_t first, int64_t rows) {
  const int64_t stride = visit_->accumulators.stride;
  for (int64_t done = 0; done < rows;) {
    const auto [height, strips] = next_strips(rows - done, kernel_);
    multiply_strips({first + done, 1, height}, height, strips,
                    {accumulators_of(first + done, done), stride, height * stride});
    done += height * strips;
  }
  merge_rows(first, 0, rows);
}

inline void MacroKernel::multiply_rows() {
  const int64_t rows = visit_->size.rows;
  // Where A streams from afar, each row of a strip goes through its own stretch of A. Long
  // straight runs are what the hardware prefetches best.
  const int64_t height = plan_.spaced_rows;
  const int64_t spacing = height > 0 && rows >= height ? (rows / height - 1) | 1 : 0;
  for (int64_t row = 0; row < spacing; row += spaced_strips_) {
    multiply_spaced(row, std::min(spaced_strips_, spacing - row), spacing);
  }
  const bool short_rows = visit_->size.columns <= 4 * family_.lanes;
  const int64_t run = to_c_ ? rows : transposes_c_ || short_rows ? kMergedRows : kernel_.mr;
  for (int64_t row = spacing * height; row < rows; row += run) {
    multiply_adjacent(row, std::min(run, rows - row));
  }
}

void MacroKernel::multiply(const Visit& visit, const Block& next_b) {
  const Block b = b_block(visit.in_b(), visit.size.columns, visit.size.depth);
  const size_t slot = plan_.keeps_b ? visit.index : 0;
  PackedBlock& packed = packed_b_[slot];
  // Read in place, the last panel could reach past the end of B.
  const int64_t in_place = plan_.b_packing == Packing::never ? b.lines & -kernel_.nr : 0;
  if (packed.source != b.data && in_place < b.lines) {
    Block rest = b;
    rest.data += in_place * family_.element_bytes;
    rest.lines -= in_place;
    kernel_.pack_b(rest, call_.offset, packed.data);
  }
  packed.source = b.data;

  visit_ = &visit;
  to_c_ = visit.last && finishes_c_;
  c_ = c_rows(visit.in_c());
  describe_output(call_.output, to_c_, visit.origin.columns);
  bias_ = call_.output.bias;
  const int64_t all_steps = units_covering(visit.size.depth, kernel_.kr);
  locate_a(all_steps);
  locate_b(b, packed.data, all_steps);
  if (plan_.beyond_l2) {
    const bool has_next =
        packed_b_[slot + 1 < packed_b_.size() ? slot + 1 : 0].source == next_b.data;
    plan_prefetches(all_steps, has_next ? Block{} : next_b);
  }
  multiply_rows();
}

}  // namespace kb::gemm
