#include "gemm/engine/cost.h"

#include <array>
#include <cmath>

namespace kb::native {
namespace {

constexpr double kUnhiddenShare = 0.1;  // Of streaming, which is never quite free.
constexpr double kForks = 1.4;          // Threads also fetch the task, and seldom finish together.
constexpr double kSharedLineCycles = 24;
constexpr double kPartVectorCycles = 5;

double piece_cycles(const Piece& piece, const CostModel& model) {
  const Work work = work_of(piece, model.rates_of(piece.plan.kernels.name()));
  const Traffic traffic = traffic_of(piece, model);
  // Where the two are about equal, neither hides the other.
  const double overlapped =
      std::cbrt(std::pow(work.multiplying, 3) + std::pow(traffic.streamed, 3));
  return work.copying + traffic.awaited + overlapped + kUnhiddenShare * traffic.streamed;
}

// The first share is the largest. Its tasks are alike, but for those at the far edges.
double share_cycles(const Plan& plan, const CostModel& model) {
  const auto sizes = [](int64_t total, int64_t size) {
    return std::array{std::pair(size, total / size), std::pair(total % size, int64_t{1})};
  };
  double cycles = 0;
  for (const auto& [rows, down] : sizes(plan.share.rows, plan.task.rows)) {
    for (const auto& [columns, across] : sizes(plan.share.columns, plan.task.columns)) {
      if (rows == 0 || columns == 0) continue;
      cycles += down * across * piece_cycles({plan, {rows, columns, plan.share.depth}}, model);
    }
  }
  return plan.share_batch * cycles;
}

double threading_cycles(const Plan& plan, const CostModel& model) {
  const Product& p = plan.product;
  double cycles = kForks * model.machine.fork_cycles;
  // Where shares meet inside a row of C, the cores take each other's cache lines.
  const bool turned = plan.transposes_c();
  if (turned ? plan.share.rows < p.m : plan.share.columns < p.n) {
    cycles +=
        kSharedLineCycles * plan.share_batch * (turned ? plan.share.columns : plan.share.rows);
  }
  // One thread adds up the parts of K, which other cores wrote.
  if (plan.depth_parts() > 1) {
    const int64_t lanes = plan.family().lanes;
    const double vectors = plan.dense_sums() ? divide_up(p.m, lanes) : p.m * divide_up(p.n, lanes);
    cycles += kPartVectorCycles * vectors * p.batch * plan.depth_parts();
  }
  return cycles;
}

}  // namespace

double estimate_cycles(const Plan& plan, const CostModel& model) {
  return share_cycles(plan, model) + (plan.threads > 1 ? threading_cycles(plan, model) : 0);
}

}  // namespace kb::native
