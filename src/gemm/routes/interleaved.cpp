#include <cmath>

#include "gemm/routes/tiled.h"

namespace kb::gemm {
namespace {

// Both operands are packed in blocks, so any layout serves.
class InterleavedRoute final : public TiledRoute {
  const char* name() const override { return "interleaved"; }

  bool choose_packing(Plan& plan) const override {
    plan.a_packing = plan.b_packing = Packing::by_block;
    return true;
  }

  // A block of A serves several of B.
  void cut_task(Plan& plan, int64_t /*block_columns*/, int64_t kept_words) const override {
    Extent& task = plan.task;
    task.rows =
        piece_size(task.rows, static_cast<int64_t>(std::sqrt(kept_words)), plan.kernel().mr);
    if (plan.block.depth < task.depth) {
      task.columns = piece_size(task.columns, kept_words / task.rows, plan.kernel().nr);
    }
  }

  Cost cost(const Counts& piece) const override {
    constexpr double kPackedA = 2.5;  // Against the plain rate of the second-level cache.
    const double a_bytes = 1.0 * piece.size.rows * piece.words() * piece.family.word_bytes;
    Cost cost = TiledRoute::cost(piece);
    cost.streamed += kPackedA * (1 + piece.blocks() / piece.depth_blocks()) *
                     piece.rereading(a_bytes, piece.depth_blocks());
    return cost;
  }
};

}  // namespace

const Route& interleaved_route() {
  static const InterleavedRoute route;
  return route;
}

}  // namespace kb::gemm
