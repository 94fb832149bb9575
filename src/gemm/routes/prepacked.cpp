#include <algorithm>

#include "gemm/routes/panel_stream.h"
#include "gemm/routes/route.h"
#include "gemm/routes/stream_loop.h"

namespace kb::gemm {
namespace {

// A constant B is packed before the calls, and converted in registers. A is read in place, or
// packed for all of K.
class PrepackedRoute : public Route {
 public:
  const char* name() const override { return "prepacked"; }
  const MicroKernel& kernel(const Family& family) const override { return family.prepacked; }

  bool choose_packing(Plan& plan) const override {
    // In place, the rows of a tall strip could be too many for one set of the first-level cache.
    const Factor& a = plan.product.a;
    const bool is_crowded = std::min<int64_t>(plan.size.rows, plan.kernel().mr) > 6 &&
                            stride_bytes(a) % kPageBytes == 0;
    plan.a_packing =
        a.along_k() && !plan.converts_a() && !is_crowded ? Packing::never : Packing::by_block;
    plan.b_packing = Packing::beforehand;
    plan.transposes_a = true;
    return plan.product.b.constant;
  }

  void block(Plan& plan, const CostModel& model) const override {
    const Family& family = plan.family();
    const MicroKernel& tile = plan.kernel();
    // A comes back for each panel from the last-level cache, which the cores share.
    const int64_t row_bytes = plan.words(plan.size.depth) * family.word_bytes;
    plan.task.rows = piece_size(
        plan.task.rows, std::max<int64_t>(4 * model.l2_bytes / row_bytes, 8 * tile.mr), tile.mr);
    // The first block is waited for, which counts where there are few rows.
    const int64_t block_bytes =
        model.l2_bytes / (plan.from_memory && plan.task.rows <= 4 * tile.mr ? 8 : 4);
    const int64_t steps = block_bytes / PanelStream(plan).step_bytes;
    plan.block = {plan.task.rows, tile.nr,
                  piece_size(plan.size.depth, steps * tile.kr, family.lanes * tile.kr)};
    plan.prefetch_distance = prefetch_distance(plan, model);
  }

  // Tasks with the same rows share the packing of A.
  void subdivide(Plan& plan, int64_t factor) const override {
    if (plan.task.rows < plan.share.rows) return;
    plan.task.columns = piece_size(plan.task.columns, plan.task.columns / factor, plan.kernel().nr);
  }

  Cost cost(const Counts& piece) const override {
    constexpr double kOneStream = 0.9;  // Against reading as many bytes from several rows at once.
    const Plan& plan = piece.plan;
    const int64_t vectors = piece.kernel.vectors;
    const double strips = piece.strips();
    const double tiles = piece.panels() * strips * (strips == 1 ? 1 : piece.depth_blocks());
    // The rate was measured on a full strip, whose rows share the conversion of B.
    const double converting = piece.family.prepacked.mr * vectors *
                              std::max(0.0, piece.rates.wide / piece.rates.prepacked - 1);
    const double slots = strips * converting + std::max(1.0 * piece.size.rows * vectors,
                                                        strips * Counts::step_slots(1, vectors, 0));
    Cost cost = {.multiplying = piece.panels() * piece.steps() * slots / piece.rates.wide +
                                tiles * kTileCycles,
                 .copying = kBlockCycles + piece.packing_a() +
                            (plan.tiles_can_finish() ? 0 : piece.merging()) +
                            piece.ragged_edges(plan.packs_a(), false),
                 .streamed = kOneStream * piece.panels() * PanelStream(plan).panel_bytes *
                             piece.byte_cycles(plan.product.b.cold)};
    cost.add_traffic(piece.reading_a(), !plan.packs_a());
    cost.add_traffic(piece.writing_c(), plan.tiles_can_finish());
    return cost;
  }

  std::unique_ptr<Loop> make_loop(const Plan& plan) const override {
    return std::make_unique<StreamLoop>(plan);
  }

  int64_t packed_bytes(const Plan& plan) const override { return PanelStream(plan).bytes; }
  void pack(const Plan& plan, const char* b, char* packed) const override {
    PanelStream(plan).pack(b, packed);
  }

 private:
  // The more rows, the less the hardware's own prefetching helps. Weights that nearly fit a cache
  // are not prefetched, as that would push them out of it.
  static int64_t prefetch_distance(const Plan& plan, const CostModel& model) {
    if (plan.from_memory && !plan.product.b.cold && plan.task.rows == 1) return 0;
    if (plan.from_memory) return 4096 + 512 * std::min<int64_t>(plan.task.rows, plan.kernel().mr);
    return plan.product.bytes_in(plan.share_count, plan.share) > 1.5 * model.l2_bytes ? 2048 : 0;
  }
};

// For one strip of few rows.
class LowPrepackedRoute final : public PrepackedRoute {
  const MicroKernel& kernel(const Family& family) const override { return family.prepacked_low; }

  bool choose_packing(Plan& plan) const override {
    return PrepackedRoute::choose_packing(plan) && plan.size.rows <= plan.kernel().mr;
  }
};

}  // namespace

const Route& prepacked_route() {
  static const PrepackedRoute route;
  return route;
}

const Route& low_prepacked_route() {
  static const LowPrepackedRoute route;
  return route;
}

}  // namespace kb::gemm
