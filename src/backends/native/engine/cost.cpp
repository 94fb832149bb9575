#include <algorithm>
#include <cmath>

#include "backends/native/engine/plan.h"

namespace kb::native {
namespace {

// A tile with fewer sums than this waits for its own results.
constexpr double kSumsInFlight = 9;
// Starting on a run of memory takes as long as reading this much of it.
constexpr double kRunStartBytes = 600;
// Entering a kernel and leaving its loop.
constexpr double kCallCycles = 12;
// Setting out a task's first block.
constexpr double kBlockCycles = 120;

// The work of one task on one product.
class TaskCost {
 public:
  TaskCost(const Plan& plan, const CostModel& model)
      : plan_(plan),
        model_(model),
        family_(plan.family()),
        rates_(model.rates_of(plan.kernels.name())),
        task_(plan.task),
        depth_blocks_(divide_up(task_.depth, plan.block.depth)),
        column_blocks_(divide_up(task_.columns, plan.block.columns)) {}

  double cycles() const {
    const double copying = packing_a() + packing_b() + merging() + ragged_edges();
    if (!plan_.prefetches) return copying + multiplying();
    const double a_bytes = 1.0 * task_.rows * task_.depth * family_.element_bytes;
    const double b_bytes = 1.0 * task_.columns * task_.depth * family_.element_bytes;
    const double c_bytes = 1.0 * task_.rows * task_.columns * bytes_of(plan_.product.result);
    // Kernels prefetch the operand that they stream; whatever is packed whole is waited for.
    const double rate = bytes_per_cycle();
    const double reading_a = a_bytes / rate / run_efficiency(true);
    const double reading_b = b_bytes / rate / run_efficiency(false);
    const bool awaits_a = plan_.route == Route::interleaved || plan_.route == Route::axpy;
    const bool awaits_b = plan_.route != Route::axpy && depth_blocks_ * column_blocks_ == 1;
    // A swapped merge writes C in short runs down its columns.
    const double writing_c = c_bytes / rate * (plan_.swapped && task_.columns > 1 ? 2 : 1);
    const double awaited = (awaits_a ? reading_a : 0) + (awaits_b ? reading_b : 0) +
                           (plan_.stores_to_c() ? 0 : writing_c);
    const double streamed = reading_a + reading_b + writing_c - awaited;
    // Where the two are about equal, neither hides the other; and reading is never quite free.
    const double overlapped =
        std::cbrt(std::pow(multiplying(), 3) + std::pow(streamed, 3)) + streamed / 16;

    return copying + overlapped + awaited;
  }

  double merging_all() const { return task_.rows * sum_vectors() / rates_.merge; }

 private:
  double bytes_per_cycle() const {
    const double footprint = plan_.product.bytes();
    const MachineRates& machine = model_.machine;
    if (footprint <= 0.75 * plan_.threads * model_.l2_bytes) return machine.l2;
    if (footprint <= 0.75 * model_.last_level_bytes) return machine.last_level;
    // Another core always helps a little, even where one nearly fills the bus.
    return 1 / std::hypot(1 / machine.memory / 2, plan_.threads / machine.memory_total);
  }

  // The share of the bandwidth that is left where an operand is read in short runs.
  double run_efficiency(bool of_a) const {
    const Product& p = plan_.product;
    const bool along_k = of_a ? p.a_along_k : p.b_along_k;
    const int64_t run = along_k ? plan_.block.depth : of_a ? task_.rows : plan_.block.columns;
    if (run == (along_k ? p.k : of_a ? p.m : p.n)) return 1;
    return 1 / (1 + kRunStartBytes / (run * family_.element_bytes));
  }

  // Rows that start anywhere in a cache line take two accesses for each load.
  double misalignment(int64_t row_elements) const {
    return row_elements * family_.element_bytes % kCacheLine == 0 ? 1 : 1.6;
  }

  double sum_vectors() const { return divide_up(task_.columns, family_.lanes); }
  double word_vectors() const { return divide_up(task_.depth, family_.lanes * family_.word_depth); }

  double tile(int64_t height, int64_t vectors) const {
    const Route route = plan_.route;
    const double rate = route == Route::axpy     ? rates_.axpy
                        : route == Route::dot    ? rates_.dot
                        : route == Route::skinny ? rates_.skinny
                                                 : rates_.wide;
    const double steps = divide_up(task_.depth, plan_.step_depth());
    const double sums = height * vectors;
    double slots = std::max({sums, kSumsInFlight, 1.2 * (height + vectors)});
    if (route == Route::axpy) slots = std::max(slots, 1.5 * vectors * family_.word_depth);

    if (route == Route::axpy) {
      // Its rate was measured on sweeps of 32 steps; each sweep loads and stores the sums.
      const double sweeps = divide_up(task_.depth, plan_.sweep_depth);
      return steps * slots / rate + (sweeps - steps / 32) * (1.5 * sums + kCallCycles / 2);
    }
    const double ending = plan_.tiles().spread > 1 ? 1.2 * sums : sums;
    return steps * slots / rate + depth_blocks_ * (kCallCycles + ending);
  }

  double strip(int64_t height) const {
    if (plan_.route == Route::axpy) {
      return divide_up(task_.columns, plan_.panel_columns()) * tile(height, family_.axpy_vectors);
    }
    const int64_t vectors = divide_up(task_.columns * plan_.tiles().spread, family_.lanes);
    const int64_t rest = vectors % family_.tile_vectors;
    const int64_t panels = vectors / family_.tile_vectors;
    return panels * tile(height, family_.tile_vectors) + (rest > 0 ? tile(height, rest) : 0);
  }

  double multiplying() const {
    double total = 0;
    for (int64_t rows = task_.rows; rows > 0;) {
      const auto [height, count] = next_strips(rows, plan_.heights());
      total += count * (strip(height) + depth_blocks_ * column_blocks_ * kCallCycles);
      rows -= height * count;
    }
    return total;
  }

  // Lines that lie side by side become rows in whole squares.
  double turning(int64_t lines) const {
    return round_up(lines, family_.lanes) * word_vectors() *
           (1 / rates_.turn + (family_.word_depth > 1 ? 0.5 / rates_.interlace : 0));
  }

  double packing_a() const {
    if (!plan_.stages_a()) return 0;
    if (!plan_.product.a_along_k) return turning(task_.rows);
    // One strip at a time stays in the first-level cache, where copying is twice as quick.
    const bool by_strip = plan_.route == Route::hybrid;

    return task_.rows *
           (word_vectors() / rates_.copy * (by_strip ? 0.5 : 1) * misalignment(plan_.product.k) +
            depth_blocks_ * (by_strip ? 8 : 2));
  }

  double packing_b() const {
    const bool along_k = plan_.product.b_along_k;
    if (plan_.route == Route::axpy) {
      // A sweep that ends inside a word, or near the end of B, is first copied row by row.
      const int64_t panels = divide_up(task_.columns, plan_.panel_columns());
      const bool ragged = plan_.product.n % plan_.panel_columns() != 0;
      const int64_t copied = task_.depth % family_.word_depth != 0 ? panels : ragged ? 1 : 0;
      const double sweeps = divide_up(task_.depth, plan_.sweep_depth);
      return kCallCycles *
             (copied * std::min(task_.depth, plan_.sweep_depth) +
              (task_.rows > kTileRows ? sweeps * (2 + divide_up(task_.rows, kTileRows)) : 4));
    }
    const int64_t spread = plan_.tiles().spread;
    const double vectors = round_up(task_.columns, family_.lanes / spread) * word_vectors();
    const double copying = vectors / (spread == 1 && along_k ? rates_.turn : rates_.interlace);
    const double turned = spread > 1 && !along_k ? turning(task_.columns) : 0;
    return 4 * kCallCycles + turned +
           copying * misalignment(along_k ? plan_.product.k : plan_.product.n);
  }

  // Vectors that a row of A, B or C does not fill.
  double ragged_edges() const {
    const Product& p = plan_.product;
    const int64_t vector_elements = family_.lanes * family_.word_depth;
    const auto partial = [&](bool along_k, int64_t lines) -> double {
      if (along_k) return task_.depth % vector_elements != 0 ? lines : 0;
      return lines % vector_elements != 0 ? task_.depth : 0;
    };
    double count = partial(p.a_along_k, task_.rows) + partial(p.b_along_k, task_.columns);
    const int64_t c_columns = plan_.swapped ? task_.rows : task_.columns;
    if (c_columns % family_.lanes != 0) count += plan_.swapped ? task_.columns : task_.rows;
    return count * (family_.masks ? 1 : kCallCycles);
  }

  double merging() const {
    if (plan_.stores_to_c() || plan_.depth_parts() > 1) return 0;
    const double calls = 3 * kCallCycles;
    if (plan_.dense_sums()) return calls + 0.5 * task_.rows;
    if (!plan_.swapped) return calls + merging_all() + 2.0 * task_.rows;
    const double squares = divide_up(task_.rows, family_.lanes) * sum_vectors();
    return 2 * calls + squares * family_.lanes * 1.3 * (1 / rates_.turn + 1 / rates_.merge);
  }

  const Plan& plan_;
  const CostModel& model_;
  const Family& family_;
  const FamilyRates& rates_;
  Extent task_;
  double depth_blocks_;
  double column_blocks_;
};

}  // namespace

double estimate_cycles(const Plan& plan, const CostModel& model) {
  const TaskCost task(plan, model);
  // The tasks at the far edges are smaller, which helps where threads take several each.
  const Product& p = plan.product;
  const double whole_tasks = 1.0 * p.batch / plan.task_batch * p.m / plan.task.rows * p.n /
                             plan.task.columns * p.k / plan.task.depth;
  const double fill = whole_tasks / plan.task_count();
  const double rounds =
      std::max(1.0, divide_up(plan.task_count(), plan.threads) * fill + (1 - fill) / 8);
  double cycles = rounds * plan.task_batch * (kBlockCycles + task.cycles());
  // Threads also exchange cache lines, and seldom finish together.
  if (plan.threads > 1) cycles += 2 * model.machine.fork_cycles;
  // One thread adds up the parts of K, which other cores wrote.
  if (plan.depth_parts() > 1)
    cycles += 4 * plan.task_count() * plan.task_batch * task.merging_all();
  return cycles;
}

}  // namespace kb::native
