#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/native/engine/plan.h"

namespace kb::native {
namespace {

// A few tasks for each thread let a quick core take over from a slow one.
constexpr int64_t kTasksPerThread = 8;
constexpr double kLeastTaskCycles = 100e3;

// The size of equal pieces of `total`, in whole units, none over `limit` unless a unit is.
int64_t piece_size(int64_t total, int64_t limit, int64_t unit) {
  const int64_t pieces = divide_up(total, std::max(limit / unit, int64_t{1}) * unit);
  return std::min(total, round_up(divide_up(total, pieces), unit));
}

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

// One strip streams best along whole rows of B. Several take a narrower piece, whose sums stay
// near at hand, and more rows of it, as those come from the cache after the first strip.
void block_axpy(Plan& plan, const CostModel& model) {
  constexpr int64_t kMostRows = 128;

  const Family& family = plan.family();
  Extent& task = plan.task;
  task.rows = piece_size(task.rows, kMostRows, 1);
  const bool one_strip = next_strips(task.rows, plan.heights()).height == task.rows;
  const int64_t columns = one_strip ? model.l2_bytes / 4 / (task.rows * family.word_bytes) : 640;
  task.columns = piece_size(task.columns, columns, plan.panel_columns());
  const int64_t staged_words = one_strip ? 2048 : 256;
  plan.block = {task.rows, task.columns, std::min(task.depth, staged_words * family.word_depth)};
  // Rows a multiple of a page apart compete for the same few lines of the first-level cache.
  const int64_t sets = kPageBytes / std::gcd(plan.product.n * family.element_bytes, kPageBytes);
  plan.sweep_depth = (one_strip ? 8 : 16) * std::min<int64_t>(sets, 4);
}

// The depth, in words, of a block of B that may have `block_words` in all.
int64_t block_depth(const Plan& plan, int64_t block_words, const CostModel& model) {
  const Family& family = plan.family();
  const int64_t l1_words = model.l1_bytes / family.word_bytes;
  const int64_t columns = plan.padded_columns(plan.task.columns);
  // A single strip reads B once, so the next block should arrive in the first-level cache.
  if (plan.route == Route::direct && plan.from_memory && plan.task.rows <= kTileRows &&
      l1_words / 3 / columns >= family.lanes) {
    return l1_words / 3 / columns;
  }
  double least = std::sqrt(3.2 * block_words);
  // Rows of B that lie along N are read in longer runs in a shallower block. That costs more visits
  // to the sums, and so pays where those are few.
  if (!plan.product.b_along_k && plan.spills) {
    least = std::min(least, 16 * std::sqrt(plan.task.rows));
  }
  const int64_t words = std::max<int64_t>(block_words / columns, least);
  return plan.stages_a() ? std::min(words, l1_words * 2 / 3 / kTileRows) : words;
}

// A block of B stays in the second-level cache while strips of A pass it.
void block_tiles(Plan& plan, const CostModel& model) {
  const Family& family = plan.family();
  Extent& task = plan.task;
  const int64_t panel = plan.panel_columns();

  // With few rows, packing is much of the work, and the next block must fit beside this one.
  const int64_t block_bytes = model.l2_bytes / (task.rows < 64 * kTileRows ? 4 : 2);
  const int64_t block_words = block_bytes / family.word_bytes;
  plan.block.depth =
      piece_size(task.depth, block_depth(plan, block_words, model) * family.word_depth,
                 family.lanes * family.word_depth);
  const int64_t words = divide_up(plan.block.depth, family.word_depth);
  const int64_t block_columns = block_words * 5 / 4 / words;
  const bool small_b =
      plan.padded_columns(task.columns) * task.depth <= block_words * family.word_depth;

  // Unfinished sums and packed A come back from the last-level cache, which the cores share.
  const int64_t kept_words = 4 * model.l2_bytes / family.word_bytes;
  if (plan.route == Route::interleaved) {
    const auto side = static_cast<int64_t>(std::sqrt(kept_words));
    task.rows = piece_size(task.rows, side, kTileRows);
    if (plan.block.depth < task.depth) {
      task.columns = piece_size(task.columns, kept_words / task.rows, panel);
    }
  } else {
    task.columns = piece_size(task.columns, block_columns, panel);
    if (plan.block.depth < task.depth) {
      task.rows =
          piece_size(task.rows, kept_words / round_up(task.columns, family.lanes), kTileRows);
    }
  }
  plan.block.rows = task.rows;
  plan.block.columns = piece_size(task.columns, block_columns, panel);
  plan.keeps_b = small_b && task.columns == plan.block.columns;
  // Left side by side, a strip's rows take a cache line for each step.
  plan.turns_a = words * kCacheLine > model.l1_bytes / 8;
  plan.streams = plan.spills && plan.product.a_along_k && plan.route != Route::interleaved &&
                 task.columns <= 4 * family.lanes;
}

// Tasks whose B is one block share its packing, so more of them cost little.
void subdivide(Plan& plan) {
  const int64_t wanted = std::min<int64_t>(kTasksPerThread, plan.cycles / kLeastTaskCycles);
  const int64_t factor = wanted / plan.tasks_in_share();
  if (plan.threads == 1 || factor < 2 || plan.streams) return;
  if (plan.task_batch > 1) {
    plan.task_batch = divide_up(plan.task_batch, factor);
  } else if (plan.keeps_b) {
    plan.task.rows = piece_size(plan.task.rows, round_up(plan.task.rows / factor, 48), 48);
    plan.block.rows = plan.task.rows;
  }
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
        plan.task_batch = plan.share_batch = divide_up(p.batch, by_batch);
        plan.task = plan.share = {share(p.m, by_rows, 2), share(p.n, by_columns, column_unit),
                                  share(p.k, by_depth, vector_depth)};
        if (plan.share_count() * 2 <= plan.threads) continue;
        plan.route == Route::axpy ? block_axpy(plan, model) : block_tiles(plan, model);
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
          plan.spills = product.cold || product.bytes() > 0.5 * plan.threads * model.l2_bytes;
          plan.from_memory = product.cold || product.bytes() > 0.6 * model.last_level_bytes;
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
