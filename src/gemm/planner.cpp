#include "gemm/planner.h"

#include <algorithm>

#include "gemm/cost.h"
#include "gemm/routes/route.h"

namespace kb::gemm {
namespace {

std::vector<int> divisors(int number) {
  std::vector<int> found;
  for (int i = 1; i <= number; ++i) {
    if (number % i == 0) found.push_back(i);
  }
  return found;
}

// A thread that is held up then leaves some of its share to the others.
void subdivide(Plan& plan) {
  constexpr int64_t kTasksPerThread = 8;
  constexpr double kLeastTaskCycles = 100e3;
  const int64_t wanted = std::min<int64_t>(kTasksPerThread, plan.cycles / kLeastTaskCycles);
  const int64_t factor = wanted / plan.tasks_in_share();
  if (plan.threads == 1 || factor < 2 || plan.spaced_rows > 0) return;
  if (plan.task_count > 1) {
    plan.task_count = divide_up(plan.task_count, factor);
  } else {
    plan.route->subdivide(plan, factor);
  }
}

void add_blocked(Plan plan, const CostModel& model, std::vector<Plan>& plans) {
  plan.beyond_l2 = plan.from_memory || plan.product.bytes() > 0.5 * plan.threads * model.l2_bytes;
  plan.task_count = plan.product.groups.empty() ? plan.share_count : 1;
  plan.task = plan.share;
  plan.route->block(plan, model);
  plan.cycles = estimate_cycles(plan, model);
  subdivide(plan);
  plans.push_back(std::move(plan));
}

// Adds a plan for each way of dividing the products, M, N and K among `plan.threads`.
void add_divisions(Plan plan, const CostModel& model, std::vector<Plan>& plans) {
  const Product& p = plan.product;
  const auto [m, n, k] = plan.size;
  const Family& family = plan.family();
  const MicroKernel& kernel = plan.kernel();
  // Shares of whole panels could be far from equal.
  const bool packs_vectors =
      plan.b_packing == Packing::by_block && kernel.least_columns == family.lanes;
  const int64_t column_unit = packs_vectors ? family.lanes : kernel.nr;
  const auto share = [](int64_t total, int parts, int64_t unit) {
    return std::min(total, round_up(divide_up(total, parts), unit));
  };
  const bool is_grouped = !p.groups.empty();
  for (const int by_product : divisors(plan.threads)) {
    if (by_product > p.count()) break;
    for (const int by_depth : divisors(plan.threads / by_product)) {
      // Each part of K keeps accumulators for all of C.
      const double kept =
          1.0 * by_depth * p.count() * m * round_up(n, kernel.nr) * family.word_bytes;
      const bool can_split = !is_grouped && plan.b_packing != Packing::beforehand;
      if (by_depth > 1 && (!can_split || kept > 1.0 * plan.threads * model.l2_bytes)) break;
      for (const int by_columns : divisors(plan.threads / by_product / by_depth)) {
        const int by_rows = plan.threads / by_product / by_depth / by_columns;
        if (is_grouped && (p.swapped ? by_columns : by_rows) > 1) continue;
        plan.share_count = divide_up(p.count(), by_product);
        plan.share = {share(m, by_rows, 2), share(n, by_columns, column_unit),
                      share(k, by_depth, family.lanes * family.word_depth)};
        if (plan.shares() * 2 > plan.threads) add_blocked(plan, model, plans);
      }
    }
  }
}

}  // namespace

std::vector<Plan> all_plans(const Product& product, const std::vector<Kernels>& kernels,
                            int max_threads, const CostModel& model) {
  // A guest shares the last-level cache with its neighbours.
  const bool from_memory =
      product.a.cold || product.b.cold || product.bytes() > 0.4 * model.last_level_bytes;
  const Product orientations[] = {product.oriented(false), product.oriented(true)};
  std::vector<Plan> plans;
  for (const Kernels& each : kernels) {
    for (const Product& oriented : orientations) {
      for (const Route* const route : all_routes()) {
        const MicroKernel& kernel = route->kernel(*each.family);
        if (kernel.mr == 0 || !kernel.accepts(oriented.a.format.type, oriented.b.format.type)) {
          continue;
        }
        Plan plan = {.kernels = each,
                     .route = route,
                     .product = oriented,
                     .size = oriented.size(),
                     .from_memory = from_memory};
        if (!route->choose_packing(plan)) continue;
        for (plan.threads = max_threads; plan.threads > 0; plan.threads /= 2) {
          add_divisions(plan, model, plans);
        }
      }
    }
  }
  return plans;
}

std::vector<Plan> candidates(const Product& product, const std::vector<Kernels>& kernels,
                             int max_threads, const CostModel& model) {
  std::vector<Plan> best;
  for (const Plan& plan : all_plans(product, kernels, max_threads, model)) {
    if (best.empty() || best.back().kernels.family != plan.kernels.family ||
        best.back().route != plan.route || best.back().product.swapped != plan.product.swapped) {
      best.push_back(plan);
    } else if (plan.cycles < best.back().cycles) {
      best.back() = plan;
    }
  }
  std::ranges::stable_sort(best, {}, &Plan::cycles);
  return best;
}

}  // namespace kb::gemm
