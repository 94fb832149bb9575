#include "gemm/engine/blocking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kb::native {
namespace {

// The size of equal pieces of `total`, in whole units, none over `limit` unless a unit is.
int64_t piece_size(int64_t total, int64_t limit, int64_t unit) {
  const int64_t pieces = divide_up(total, std::max(limit / unit, int64_t{1}) * unit);
  return std::min(total, round_up(divide_up(total, pieces), unit));
}

// One strip streams best along whole rows of B. Several take a narrower piece, whose sums stay
// near at hand, and more rows of it, as those come from the cache after the first strip.
void block_axpy(Plan& plan, const CostModel& model) {
  constexpr int64_t kMostRows = 128;

  const Family& family = plan.family();
  Extent& task = plan.task;
  task.rows = piece_size(task.rows, kMostRows, 1);
  const bool one_strip = is_one_strip(task.rows, plan.heights());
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
  const bool streams = plan.spills && plan.product.a_along_k && plan.route != Route::interleaved &&
                       task.columns <= 4 * family.lanes;
  // Fewer runs are read more quickly, but share each load of B among fewer rows.
  const bool little_b = plan.route == Route::dot && task.columns <= 2 && !family.widens;
  plan.spaced_rows = !streams ? 0 : little_b ? 4 : kTileRows;
}

}  // namespace

void fit_to_caches(Plan& plan, const CostModel& model) {
  const Product& p = plan.product;
  plan.spills = p.cold || p.bytes() > 0.5 * plan.threads * model.l2_bytes;
  // A guest shares that cache with its neighbours.
  plan.from_memory = p.cold || p.bytes() > 0.4 * model.last_level_bytes;
  plan.task_batch = plan.share_batch;
  plan.task = plan.share;
  plan.route == Route::axpy ? block_axpy(plan, model) : block_tiles(plan, model);
}

// Tasks whose B is one block share its packing, so more of them cost little.
void subdivide(Plan& plan) {
  constexpr int64_t kTasksPerThread = 8;
  constexpr double kLeastTaskCycles = 100e3;
  const int64_t wanted = std::min<int64_t>(kTasksPerThread, plan.cycles / kLeastTaskCycles);
  const int64_t factor = wanted / plan.tasks_in_share();
  if (plan.threads == 1 || factor < 2 || plan.spaced_rows > 0) return;
  if (plan.task_batch > 1) {
    plan.task_batch = divide_up(plan.task_batch, factor);
  } else if (plan.keeps_b) {
    plan.task.rows = piece_size(plan.task.rows, round_up(plan.task.rows / factor, 48), 48);
    plan.block.rows = plan.task.rows;
  }
}

}  // namespace kb::native
