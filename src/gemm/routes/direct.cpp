#include "gemm/routes/tiled.h"

namespace kb::gemm {
namespace {

// Both operands are read in place, which takes elements that are words, and a B stored K x N.
class DirectRoute final : public TiledRoute {
  const char* name() const override { return "direct"; }

  const TileKernel& kernel(const Family& family) const override {
    static constexpr TileKernel kNone = {};
    return family.plain ? family.wide : kNone;
  }

  bool choose_packing(Plan& plan) const override {
    plan.a_packing = plan.b_packing = Packing::never;
    return !plan.product.b.along_k();
  }

  // A single strip reads B once, so the next block should arrive in the first-level cache.
  int64_t block_depth(const Plan& plan, int64_t block_words,
                      const CostModel& model) const override {
    const Family& family = plan.family();
    const int64_t words =
        model.l1_bytes / family.word_bytes / 3 / plan.padded_columns(plan.task.columns);
    if (plan.from_memory && plan.task.rows <= plan.kernel().mr && words >= family.lanes) {
      return words;
    }
    return TiledRoute::block_depth(plan, block_words, model);
  }

  double extra_loads(const Counts& piece, int64_t /*height*/, int64_t vectors) const override {
    return vectors * piece.straddling(piece.plan.product.b);
  }

  void add_cost_of_b(const Counts& piece, Cost& cost) const override {
    constexpr double kDownB = 1.5;  // Against a sequential read of as many bytes.
    const auto [rows, columns, depth] = piece.size;
    cost.copying += piece.interleaving(columns % piece.kernel.nr);
    cost.streamed +=
        piece.reading_b() * (columns > 2 * piece.kernel.nr ? kDownB : 1) +
        (piece.strips() - 1) *
            piece.rereading(1.0 * columns * depth * piece.family.element_bytes, piece.blocks());
    if (rows > piece.kernel.mr) cost.awaited += striding_down_b(piece);
  }

  // A tile that goes down B in place waits for lines that no prefetcher foresaw.
  static double striding_down_b(const Counts& piece) {
    constexpr double kStridingB = 0.06;  // Against the plain rate of the cache.
    constexpr int64_t kWays = 16;
    const Plan& plan = piece.plan;
    const CostModel& model = piece.model;
    const int64_t element = piece.family.element_bytes;
    const double room = room_for(plan.block.depth, plan.block.columns * element,
                                 stride_bytes(plan.product.b), model.l2_bytes / kWays);
    return piece.strips() * piece.panels() * piece.size.depth * kStridingB * piece.kernel.nr *
           element *
           (missed(room, model.l1_bytes) / model.machine.l2 +
            missed(room, 2 * model.l2_bytes) / model.machine.last_level);
  }
};

}  // namespace

const Route& direct_route() {
  static const DirectRoute route;
  return route;
}

}  // namespace kb::gemm
