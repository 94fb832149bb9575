#include <algorithm>
#include <cstdlib>

#include "gemm/routes/panel_stream.h"
#include "gemm/routes/route.h"
#include "gemm/routes/strips.h"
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
    call_ = {
        .panels = 1, .stored = plan.product.b.format.type, .output = {.last_lanes = family_.lanes}};
    call_.prefetch.output.panel_bytes = plan.product.c.format.bytes_of(kernel_.nr);
  }

  void begin_call(const Matrices& matrices) override {
    Loop::begin_call(matrices);
    source_of_a_ = nullptr;
  }

  void run(const Task& task, const Task* next) override {
    const auto [rows, columns, depth] = task.size;
    const int64_t strips = divide_up(rows, kernel_.mr);
    const auto [height, taller] = std::pair(rows / strips, rows % strips);
    strips_ = {rows,
               strips,
               {{height + 1, taller}, {height, strips - taller}},
               steps_at_once(plan_, strips, kFew),
               divide_up(stream_.step_bytes, strips)};
    const int64_t end = task.product + task.products;
    for (int64_t product = task.product; product < end; ++product) {
      locate_a(a_block({product, task.origin.rows, 0}, rows, depth));
      const char* panel = first_panel(task, product);
      end_of_stream_ = panel + units_covering(columns, kernel_.nr) * stream_.panel_bytes;
      next_stream_ = product + 1 < end ? first_panel(task, product + 1)
                     : next != nullptr ? first_panel(*next, next->product)
                                       : nullptr;
      for (int64_t column = 0; column < columns;
           column += kernel_.nr, panel += stream_.panel_bytes) {
        multiply_panel(panel, {product, task.origin.rows, task.origin.columns + column},
                       std::min<int64_t>(columns - column, kernel_.nr));
      }
    }
  }

 private:
  // How a task's rows are divided, as equally as can be.
  struct Strips {
    int64_t rows;
    int64_t count;
    EqualStrips runs[2];
    int64_t steps;  // That they take at a time.
    int64_t prefetch_step;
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

  void multiply_panel(const char* panel, const Place& in_c, int64_t columns) {
    for (int64_t step = 0; step < stream_.steps; step += strips_.steps) {
      call_.steps = std::min(strips_.steps, stream_.steps - step);
      call_.b = panel + stream_.header_bytes + step * stream_.step_bytes;
      const int64_t steps_left = stream_.steps - step - call_.steps;
      plan_prefetches();
      // The header is the same for every row.
      const StripRows<const char*> addend = {step > 0                   ? accumulators_.data
                                             : stream_.header_bytes > 0 ? panel
                                                                        : nullptr,
                                             step > 0 ? accumulators_.stride : 0};
      multiply_block(step, addend, steps_left == 0, in_c, columns);
    }
  }

  // Together the strips move on by as much as they read, a block and the memory's latency ahead.
  void plan_prefetches() {
    const int64_t block_bytes = strips_.count == 1 ? 0 : strips_.steps * stream_.step_bytes;
    const int64_t distance = block_bytes + (strips_.count == 1 ? kAhead : kExtra);
    const int64_t beyond = distance - (end_of_stream_ - call_.b);
    auto& ahead = call_.prefetch.by_step;
    ahead = {call_.b + distance, strips_.prefetch_step};
    if (beyond < 0 || strips_.count == 1) return;
    ahead.next = next_stream_ == nullptr ? call_.b : next_stream_ + beyond;
  }

  void multiply_block(int64_t step, StripRows<const char*> addend, bool is_last, const Place& in_c,
                      int64_t columns) {
    const bool to_c = is_last && finishes_c_ && columns == kernel_.nr;
    const bool merges = is_last && !to_c;
    const Rows c = c_rows(in_c);
    const Rows out = to_c ? c : accumulators_;
    describe_output(call_.output, to_c, in_c.column);
    call_.prefetch.output.enabled = is_last && !transposes_c_ && plan_.beyond_l2;
    int64_t row = 0;
    int64_t merged = 0;
    for (const auto& [height, count] : strips_.runs) {
      const auto from_row = [&, height = height](auto* first, int64_t stride) {
        return StripRows<decltype(first)>{first + row * stride, stride, height * stride};
      };
      call_.strips = merges ? 1 : count;
      for (int64_t strip = 0; strip < count; strip += call_.strips) {
        call_.a = from_row(a_.data + step * family_.word_bytes, a_.stride);
        call_.output.addend = from_row(addend.data, addend.stride);
        call_.output.rows = from_row(out.data, out.stride);
        call_.prefetch.output.rows = from_row(static_cast<const char*>(c.data), c.stride);
        kernel_.multiply[height - 1][kernel_.vectors - 1](call_);
        row += height * call_.strips;
        const int64_t ready =
            transposes_c_ && row < strips_.rows ? row / kMergedRows * kMergedRows : row;
        if (!merges || ready == merged) continue;
        merge({out.data + merged * out.stride, out.stride},
              {in_c.matrix, in_c.row + merged, in_c.column}, ready - merged, columns);
        merged = ready;
      }
    }
  }

  const int64_t kFew = knob("KFEW", 3);
  const int64_t kAhead = knob("KAHEAD", 8192);
  const int64_t kExtra = knob("KEXTRA", 4096);
  const TileKernel& kernel_;
  const PanelStream stream_;
  const bool finishes_c_;
  const uint32_t offset_;
  Buffer memory_;
  Rows packed_a_;
  Rows accumulators_;  // Of one panel.

  const char* source_of_a_ = nullptr;
  StripRows<const char*> a_;
  const char* end_of_stream_;
  const char* next_stream_;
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
    plan.a_packing = knob("KINPLACE", 1) && !converts && plan.product.a.along_k()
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
    plan.pass_depth = depth_of(knob("KPASS", model.l1_bytes / 4));
  }

  // Tasks with the same rows share the packing of A.
  void subdivide(Plan& plan, int64_t factor) const override {
    if (plan.task.rows < plan.share.rows) return;
    plan.task.columns = piece_size(plan.task.columns, plan.task.columns / factor, plan.kernel().nr);
  }

  Cost cost(const Counts& piece) const override {
    constexpr double kOneStream = 0.9;  // Against reading as many bytes from several rows at once.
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
            .streamed = kOneStream * b_bytes * piece.byte_cycles(plan.product.b.cold) +
                        (merges ? 0 : piece.writing_c()),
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
