#include <algorithm>
#include <cstdlib>

#include "gemm/routes/panel_stream.h"
#include "gemm/routes/route.h"
#include "runtime/buffer.h"

namespace kb::gemm {
namespace {

inline int64_t knob(const char* name, int64_t usual) {
  const char* v = getenv(name);
  return v ? atol(v) : usual;
}

// The steps of a panel that `strips` strips take at a time, given those of a block and a pass.
int64_t steps_at_once(const Plan& plan, int64_t strips, int64_t kFew = 3) {
  const int64_t depth = strips == 1      ? plan.size.depth
                        : strips <= kFew ? plan.pass_depth
                                         : plan.block.depth;
  return plan.words(depth);
}

// For each panel, for a block of K at a time, takes all strips past it. Meanwhile they prefetch the
// next block, each its part.
class PrepackedLoop final : public Loop {
 public:
  explicit PrepackedLoop(const Plan& plan)
      : Loop(plan),
        kernel_(family_.prepacked),
        stream_(plan),
        finishes_c_(plan.tiles_can_finish()),
        offset_(plan.offset_for(plan.product.a)) {
    const int64_t rows = round_up(plan.task.rows, family_.lanes);
    const int64_t a_stride =
        spaced_stride(round_up(stream_.steps, family_.lanes) * family_.word_bytes);
    const int64_t a_bytes = plan.packs_a() ? rows * a_stride : 0;
    accumulators_.stride = plan.accumulator_stride(kernel_.nr);
    memory_ = Buffer::touched(a_bytes + rows * accumulators_.stride);
    packed_a_ = {memory_.data<char>(), a_stride};
    accumulators_.data = packed_a_.data + a_bytes;
    call_ = {.strips = 1,
             .panels = 1,
             .a_step = family_.word_bytes,
             .b_step = stream_.step_bytes,
             .stored = plan.product.b.format.type,
             .output = {.last_lanes = family_.lanes}};
    call_.prefetch.output.panel_bytes = plan.product.c.format.bytes_of(kernel_.nr);
  }

  void begin_call(const Matrices& matrices) override {
    Loop::begin_call(matrices);
    source_of_a_ = nullptr;
  }

  void run(const Task& task, const Task* next) override {
    const auto [rows, columns, depth] = task.size;
    const int64_t strips = divide_up(rows, kernel_.mr);
    strips_ = {.rows = rows,
               .count = strips,
               .height = divide_up(rows, strips),
               .steps = steps_at_once(plan_, strips, kFew)};
    const int64_t end = task.product + task.products;
    for (int64_t product = task.product; product < end; ++product) {
      locate_a(a_block({product, task.origin.rows, 0}, rows, depth));
      const char* panel = first_panel(task, product);
      const char* const after = product + 1 < end ? first_panel(task, product + 1)
                                : next != nullptr ? first_panel(*next, next->product)
                                                  : nullptr;
      for (int64_t column = 0; column < columns;
           column += kernel_.nr, panel += stream_.panel_bytes) {
        const int64_t left = columns - column;
        multiply_panel(panel, left > kernel_.nr ? panel + stream_.panel_bytes : after,
                       {product, task.origin.rows, task.origin.columns + column},
                       std::min<int64_t>(left, kernel_.nr));
      }
    }
  }

 private:
  // How a task's rows are divided, as equally as can be.
  struct Strips {
    int64_t rows;
    int64_t count;
    int64_t height;  // Of the first; later ones may have a row less.
    int64_t steps;   // That they take at a time.
  };

  const char* first_panel(const Task& task, int64_t product) const {
    return matrices_.b + stream_.offset(product, units_within(task.origin.columns, kernel_.nr));
  }

  void locate_a(const Block& a) {
    if (a.data == source_of_a_) return;
    source_of_a_ = a.data;
    a_ = {a.data, a.stride};
    if (!plan_.packs_a()) return;
    family_.pack_a(a, offset_, packed_a_);
    a_ = {packed_a_.data, packed_a_.stride};
  }

  void multiply_panel(const char* panel, const char* next_panel, const Place& in_c,
                      int64_t columns) {
    for (int64_t step = 0; step < stream_.steps; step += strips_.steps) {
      call_.steps = std::min(strips_.steps, stream_.steps - step);
      call_.b = panel + stream_.header_bytes + step * stream_.step_bytes;
      const int64_t steps_left = stream_.steps - step - call_.steps;
      plan_prefetches(steps_left, next_panel);
      // The header is the same for every row.
      const StripRows<const char*> addend = {step > 0                   ? accumulators_.data
                                             : stream_.header_bytes > 0 ? panel
                                                                        : nullptr,
                                             step > 0 ? accumulators_.stride : 0};
      multiply_block(step, addend, steps_left == 0, in_c, columns);
    }
  }

  void plan_prefetches(int64_t steps_left, const char* next_panel) {
    auto& ahead = call_.prefetch.by_step;
    if (strips_.count == 1) {
      ahead = {call_.b + kAhead, stream_.step_bytes};
    } else if (steps_left == 0 && next_panel == nullptr) {
      ahead = {call_.b, 0};
    } else {
      const int64_t bytes =
          steps_left > 0
              ? std::min(strips_.steps, steps_left) * stream_.step_bytes
              : stream_.header_bytes + std::min(strips_.steps, stream_.steps) * stream_.step_bytes;
      ahead = {steps_left > 0 ? call_.b + call_.steps * stream_.step_bytes : next_panel,
               std::min(stream_.step_bytes, divide_up(bytes, strips_.count * call_.steps))};
    }
  }

  void multiply_block(int64_t step, StripRows<const char*> addend, bool is_last, const Place& in_c,
                      int64_t columns) {
    const bool to_c = is_last && finishes_c_ && columns == kernel_.nr;
    const Rows c = c_rows(in_c);
    const Rows out = to_c ? c : accumulators_;
    const int64_t merged_at_once = transposes_c_ ? kMergedRows : 1;
    describe_output(call_.output, to_c, in_c.column);
    call_.prefetch.output.enabled = is_last && !transposes_c_ && plan_.beyond_l2;
    int64_t merged = 0;
    for (int64_t strip = 0, row = 0; strip < strips_.count; ++strip) {
      const int64_t left = strips_.rows - row;
      const int64_t height =
          strips_.height - (left == (strips_.count - strip) * (strips_.height - 1) ? 1 : 0);
      call_.a = {a_.data + row * a_.stride + step * family_.word_bytes, a_.stride};
      call_.output.addend = {addend.data == nullptr ? nullptr : addend.data + row * addend.stride,
                             addend.stride};
      call_.output.rows = {out.data + row * out.stride, out.stride};
      call_.prefetch.output.rows = {c.data + row * c.stride, c.stride};
      kernel_.multiply[height - 1][kernel_.vectors - 1](call_);
      row += height;
      if (!is_last || to_c || (row - merged < merged_at_once && row < strips_.rows)) continue;
      const int64_t rows = transposes_c_ && row < strips_.rows ? kMergedRows : row - merged;
      merge({out.data + merged * out.stride, out.stride},
            {in_c.matrix, in_c.row + merged, in_c.column}, rows, columns);
      merged += rows;
    }
  }

  const int64_t kFew = knob("KFEW", 3);
  const int64_t kAhead = knob("KAHEAD", 4096);
  const TileKernel& kernel_;
  const PanelStream stream_;
  const bool finishes_c_;
  const uint32_t offset_;
  Buffer memory_;
  Rows packed_a_;
  Rows accumulators_;  // Of one panel.

  const char* source_of_a_ = nullptr;
  StripRows<const char*> a_;
  Strips strips_;
  TileCall call_;
};

// A constant B is packed before the calls, and converted in registers. A is packed for all of K.
class PrepackedRoute final : public Route {
  const char* name() const override { return "prepacked"; }
  const MicroKernel& kernel(const Family& family) const override { return family.prepacked; }

  bool choose_packing(Plan& plan) const override {
    const Family& family = plan.family();
    const bool converts = family.widens || plan.offset_for(plan.product.a) != 0 ||
                          plan.size.depth % family.word_depth != 0;
    plan.a_packing = knob("KINPLACE", 0) && !converts && plan.product.a.along_k()
                         ? Packing::never
                         : Packing::by_block;
    plan.b_packing = Packing::beforehand;
    plan.transposes_a = true;
    return plan.product.b.constant;
  }

  void block(Plan& plan, const CostModel& model) const override {
    const Family& family = plan.family();
    const MicroKernel& tile = plan.kernel();
    const int64_t step_bytes = PanelStream(plan).step_bytes;
    const auto depth_of = [&](int64_t bytes) {
      return piece_size(plan.size.depth, bytes / step_bytes * tile.kr, family.lanes * tile.kr);
    };
    // Packed A comes back from the last-level cache, which the cores share.
    const int64_t row_bytes = plan.words(plan.size.depth) * family.word_bytes;
    plan.task.rows = piece_size(
        plan.task.rows,
        std::max<int64_t>(knob("KABYTES", 4 * model.l2_bytes) / row_bytes, 8 * tile.mr), tile.mr);
    plan.block = {plan.task.rows, tile.nr, depth_of(knob("KBLOCK", model.l2_bytes / 8))};
    plan.pass_depth = depth_of(knob("KPASS", model.l1_bytes / 3));
  }

  // Tasks with the same rows share the packing of A.
  void subdivide(Plan& plan, int64_t factor) const override {
    if (plan.task.rows < plan.share.rows) return;
    plan.task.columns = piece_size(plan.task.columns, plan.task.columns / factor, plan.kernel().nr);
  }

  Cost cost(const Counts& piece) const override {
    const Plan& plan = piece.plan;
    const MicroKernel& tile = piece.kernel;
    const double strips = piece.strips();
    const double tiles =
        piece.panels() * strips * divide_up(piece.words(), steps_at_once(plan, strips));
    // The rate was measured on a full strip, whose rows share the conversion of B.
    const double converting =
        tile.mr * tile.vectors * std::max(0.0, piece.rates.wide / piece.rates.prepacked - 1);
    const double slots =
        strips * converting + std::max(1.0 * piece.size.rows * tile.vectors,
                                       strips * Counts::step_slots(1, tile.vectors, 0));
    const double b_bytes = piece.panels() * PanelStream(plan).panel_bytes;
    const bool merges = !plan.tiles_can_finish();
    return {.multiplying =
                piece.panels() * piece.steps() * slots / piece.rates.wide + tiles * kTileCycles,
            .copying = kBlockCycles + piece.packing_a() + (merges ? piece.merging() : 0) +
                       piece.ragged_edges(true, false),
            .streamed =
                b_bytes * piece.byte_cycles(plan.product.b.cold) + (merges ? 0 : piece.writing_c()),
            .awaited = piece.reading_a() + (merges ? piece.writing_c() : 0)};
  }

  std::unique_ptr<Loop> make_loop(const Plan& plan) const override {
    return std::make_unique<PrepackedLoop>(plan);
  }

  int64_t packed_bytes(const Plan& plan) const override { return PanelStream(plan).bytes; }
  void pack(const Plan& plan, const char* b, char* packed) const override {
    PanelStream(plan).pack(b, packed);
  }
};

}  // namespace

const Route& prepacked_route() {
  static const PrepackedRoute route;
  return route;
}

}  // namespace kb::gemm
