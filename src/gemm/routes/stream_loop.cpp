#include "gemm/routes/stream_loop.h"

#include <algorithm>

namespace kb::gemm {

StreamLoop::StreamLoop(const Plan& plan)
    : Loop(plan),
      stream_(plan),
      kernel_(stream_.kernel),
      finishes_c_(plan.tiles_can_finish()),
      offset_(plan.offset_for(plan.product.a)),
      call_{.panels = 1,
            .stored = plan.product.b.format.type,
            .output = {.last_lanes = family_.lanes}} {
  const int64_t rows = round_up(plan.task.rows, family_.lanes);
  const int64_t a_stride =
      spaced_stride(round_up(stream_.steps, family_.lanes) * family_.word_bytes);
  const int64_t a_bytes = plan.packs_a() ? rows * a_stride : 0;
  accumulators_.stride = plan.accumulator_stride(kernel_.nr);
  memory_ = Buffer::touched(a_bytes + rows * accumulators_.stride);
  packed_a_ = {memory_.data<char>(), a_stride};
  accumulators_.data = packed_a_.data + a_bytes;
  call_.prefetch.output.panel_bytes = plan.product.c.format.bytes_of(kernel_.nr);
}

void StreamLoop::begin_call(const Matrices& matrices) {
  Loop::begin_call(matrices);
  source_of_a_ = nullptr;
}

StreamLoop::Strips StreamLoop::strips_of(int64_t rows) const {
  if (rows <= kernel_.mr) return {rows, 1, {{rows, 1}}, stream_.steps, stream_.step_bytes};
  const int64_t count = divide_up(rows, kernel_.mr);
  const int64_t taller = rows % count;
  return {rows,
          count,
          {{rows / count + 1, taller}, {rows / count, count - taller}},
          plan_.words(plan_.block.depth),
          divide_up(stream_.step_bytes, count)};
}

const char* StreamLoop::first_panel(const Task& task, int64_t product) const {
  return matrices_.b + stream_.offset(product, units_within(task.origin.columns, kernel_.nr));
}

void StreamLoop::locate_a(const Block& a) {
  if (a.data == source_of_a_) return;
  source_of_a_ = a.data;
  a_ = {a.data, a.stride};
  if (!plan_.packs_a()) return;
  family_.pack_a(a, offset_, packed_a_);
  a_ = {packed_a_.data, packed_a_.stride};
}

// Together the strips move on by as much as they read. Several of them stay a block ahead.
void StreamLoop::aim_prefetches() {
  auto& ahead = call_.prefetch.by_step;
  const bool is_alone = strips_.count == 1;
  const int64_t distance = is_alone ? plan_.prefetch_distance : strips_.steps * stream_.step_bytes;
  const int64_t beyond = is_alone ? -1 : distance - (end_of_stream_ - call_.b);
  if (plan_.prefetch_distance == 0 || (beyond >= 0 && next_stream_ == nullptr)) {
    ahead.step = 0;
  } else {
    ahead = {beyond < 0 ? call_.b + distance : next_stream_ + beyond, strips_.prefetch_step};
  }
}

void StreamLoop::multiply_block(int64_t step, StripRows<const char*> addend, bool is_last,
                                const Place& in_c, int64_t columns) {
  const bool to_c = is_last && finishes_c_ && columns == kernel_.nr;
  const bool merges = is_last && !to_c;
  const Rows c = c_rows(in_c);
  const Rows out = to_c ? c : accumulators_;
  describe_output(call_.output, to_c, in_c.column);
  call_.prefetch.output.enabled = is_last && !transposes_c_ && plan_.beyond_l2;
  int64_t row = 0;
  int64_t merged = 0;
  for (const EqualStrips& run : strips_.runs) {
    const auto from_row = [&](auto* first, int64_t stride) {
      return StripRows<decltype(first)>{first + row * stride, stride, run.height * stride};
    };
    call_.strips = merges ? 1 : run.count;
    for (int64_t strip = 0; strip < run.count; strip += call_.strips) {
      call_.a = from_row(a_.data + step * family_.word_bytes, a_.stride);
      call_.output.addend = from_row(addend.data, addend.stride);
      call_.output.rows = from_row(out.data, out.stride);
      call_.prefetch.output.rows = from_row(static_cast<const char*>(c.data), c.stride);
      kernel_.multiply[run.height - 1][kernel_.vectors - 1](call_);
      row += run.height * call_.strips;
      const int64_t ready = transposes_c_ && row < strips_.rows ? row - row % kMergedRows : row;
      if (!merges || ready == merged) continue;
      merge({out.data + merged * out.stride, out.stride},
            {in_c.matrix, in_c.row + merged, in_c.column}, ready - merged, columns);
      merged = ready;
    }
  }
}

void StreamLoop::multiply_panel(const char* panel, const Place& in_c, int64_t columns) {
  // The header is the same for every row.
  StripRows<const char*> addend = {stream_.header_bytes > 0 ? panel : nullptr};
  for (int64_t step = 0; step < stream_.steps; step += strips_.steps) {
    call_.steps = std::min(strips_.steps, stream_.steps - step);
    call_.b = panel + stream_.header_bytes + step * stream_.step_bytes;
    aim_prefetches();
    multiply_block(step, addend, step + call_.steps == stream_.steps, in_c, columns);
    addend = {accumulators_.data, accumulators_.stride};
  }
}

void StreamLoop::run(const Task& task, const Task* next) {
  const auto [rows, columns, depth] = task.size;
  strips_ = strips_of(rows);
  const int64_t end = task.product + task.products;
  for (int64_t product = task.product; product < end; ++product) {
    locate_a(a_block({product, task.origin.rows, 0}, rows, depth));
    const char* panel = first_panel(task, product);
    end_of_stream_ = panel + units_covering(columns, kernel_.nr) * stream_.panel_bytes;
    next_stream_ = product + 1 < end ? first_panel(task, product + 1)
                   : next != nullptr ? first_panel(*next, next->product)
                                     : nullptr;
    for (int64_t column = 0; column < columns; column += kernel_.nr, panel += stream_.panel_bytes) {
      multiply_panel(panel, {product, task.origin.rows, task.origin.columns + column},
                     std::min<int64_t>(columns - column, kernel_.nr));
    }
  }
}

}  // namespace kb::gemm
