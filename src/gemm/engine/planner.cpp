#include <algorithm>

#include "gemm/engine/blocking.h"

namespace kb::native {
namespace {

Product transposed(Product product) {
  std::swap(product.m, product.n);
  std::swap(product.a_along_k, product.b_along_k);
  return product;
}

bool suits(const Plan& plan) {
  const Product& p = plan.product;
  switch (plan.route) {
    case Route::interleaved:
      return true;
    case Route::hybrid:
      return p.a_along_k || plan.family().plain;
    case Route::direct:
      return !p.b_along_k;
    case Route::skinny:
      return p.a_along_k;
    case Route::dot:
      return p.a_along_k && p.n <= plan.panel_columns();
    case Route::axpy:
      return !p.b_along_k;
  }
  return false;
}

std::vector<int> divisors(int number) {
  std::vector<int> found;
  for (int i = 1; i <= number; ++i) {
    if (number % i == 0) found.push_back(i);
  }
  return found;
}

// Adds a plan for each way of dividing the batch, M, N and K among `plan.threads`.
void add_divisions(Plan plan, const CostModel& model, std::vector<Plan>& plans) {
  const Product& p = plan.product;
  const int64_t vector_depth = plan.family().lanes * plan.family().word_depth;
  const int64_t panel = plan.panel_columns();
  // Shares of whole panels could be far from equal.
  const int64_t column_unit = plan.is_wide() && plan.packs_b() ? plan.family().lanes : panel;
  const auto share = [](int64_t total, int parts, int64_t unit) {
    return std::min(total, round_up(divide_up(total, parts), unit));
  };
  for (const int by_batch : divisors(plan.threads)) {
    if (by_batch > p.batch) break;
    for (const int by_depth : divisors(plan.threads / by_batch)) {
      // Each part of K keeps sums for all of C.
      const double kept =
          1.0 * by_depth * p.batch * p.m * round_up(p.n, panel) * plan.family().word_bytes;
      if (by_depth > 1 && kept > 1.0 * plan.threads * model.l2_bytes) break;
      for (const int by_columns : divisors(plan.threads / by_batch / by_depth)) {
        const int by_rows = plan.threads / by_batch / by_depth / by_columns;
        plan.share_batch = divide_up(p.batch, by_batch);
        plan.share = {share(p.m, by_rows, 2), share(p.n, by_columns, column_unit),
                      share(p.k, by_depth, vector_depth)};
        if (plan.share_count() * 2 <= plan.threads) continue;
        fit_to_caches(plan, model);
        plan.cycles = estimate_cycles(plan, model);
        plans.push_back(plan);
        subdivide(plans.back());
      }
    }
  }
}

}  // namespace

std::vector<Plan> all_plans(const Product& product, const std::vector<Kernels>& kernels,
                            int max_threads, const CostModel& model) {
  std::vector<Plan> plans;
  for (const Kernels& each : kernels) {
    if (each.family->operand != product.operand) continue;
    for (const bool swapped : {false, true}) {
      Product oriented = swapped ? transposed(product) : product;
      // A single line is contiguous however it is said to be stored.
      oriented.a_along_k |= oriented.m == 1;
      oriented.b_along_k |= oriented.n == 1;
      for (const Route route : kRoutes) {
        Plan plan = {.kernels = each, .route = route, .swapped = swapped, .product = oriented};
        if (!plan.exists() || !suits(plan)) continue;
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
        best.back().route != plan.route || best.back().swapped != plan.swapped) {
      best.push_back(plan);
    } else if (plan.cycles < best.back().cycles) {
      best.back() = plan;
    }
  }
  std::ranges::stable_sort(best, {}, &Plan::cycles);
  return best;
}

}  // namespace kb::native
