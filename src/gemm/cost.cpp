#include "gemm/cost.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "gemm/routes/route.h"

namespace kb::gemm {
namespace {

constexpr double kUnhiddenShare = 0.1;  // Of streaming, which is never quite free.
constexpr double kForks = 1.4;          // Threads also fetch the task, and seldom finish together.
constexpr double kSharedLineCycles = 24;
constexpr double kPartVectorCycles = 5;

double piece_cycles(const Plan& plan, const Extent& piece, const CostModel& model) {
  const Cost cost = plan.route->cost(Counts(plan, piece, model));
  // Where the two are about equal, neither hides the other.
  const double overlapped = std::cbrt(std::pow(cost.multiplying, 3) + std::pow(cost.streamed, 3));
  return cost.copying + cost.awaited + overlapped + kUnhiddenShare * cost.streamed;
}

// Of one product's part of a share. Its tasks are alike, but for those at the far edges.
double part_cycles(const Plan& plan, const Extent& part, const CostModel& model) {
  const auto sizes = [](int64_t total, int64_t size) {
    return std::array{std::pair(size, total / size), std::pair(total % size, int64_t{1})};
  };
  double cycles = 0;
  for (const auto& [rows, down] : sizes(part.rows, plan.task.rows)) {
    for (const auto& [columns, across] : sizes(part.columns, plan.task.columns)) {
      if (rows * down == 0 || columns * across == 0) continue;
      cycles += down * across * piece_cycles(plan, {rows, columns, part.depth}, model);
    }
  }
  return cycles;
}

// Of the share that takes longest. Without groups, that is the first.
double share_cycles(const Plan& plan, const CostModel& model) {
  const Product& p = plan.product;
  if (p.groups.empty()) return plan.share_count * part_cycles(plan, plan.share, model);
  std::map<int64_t, double> by_lines;
  std::vector<double> shares(divide_up(p.count(), plan.share_count));
  for (int64_t i = 0; i < p.count(); ++i) {
    const auto [rows, columns, depth] = p.size_of(p.groups[i]);
    double& cycles = by_lines[p.groups[i].lines];
    if (cycles == 0) {
      cycles = part_cycles(
          plan, {std::min(rows, plan.share.rows), std::min(columns, plan.share.columns), depth},
          model);
    }
    shares[i / plan.share_count] += cycles;
  }
  return std::ranges::max(shares);
}

double threading_cycles(const Plan& plan, const CostModel& model) {
  const auto [m, n, k] = plan.size;
  double cycles = kForks * model.machine.fork_cycles;
  // Where shares meet inside a row of C, the cores take each other's cache lines.
  const bool transposed = plan.transposes_c();
  if (transposed ? plan.share.rows < m : plan.share.columns < n) {
    cycles +=
        kSharedLineCycles * plan.share_count * (transposed ? plan.share.columns : plan.share.rows);
  }
  // One thread adds up the parts of K, which other cores wrote.
  if (plan.depth_parts() > 1) {
    const int64_t lanes = plan.family().lanes;
    const double vectors =
        plan.has_dense_accumulators() ? divide_up(m, lanes) : m * divide_up(n, lanes);
    cycles += kPartVectorCycles * vectors * plan.product.count() * plan.depth_parts();
  }
  return cycles;
}

}  // namespace

double estimate_cycles(const Plan& plan, const CostModel& model) {
  return share_cycles(plan, model) + (plan.threads > 1 ? threading_cycles(plan, model) : 0);
}

}  // namespace kb::gemm
