#include <algorithm>
#include <cmath>

#include "backends/native/engine/plan.h"

namespace kb::native {
namespace {

// A tile with fewer sums than this waits for its own results.
constexpr double kSumsInFlight = 9;
// Entering a kernel and leaving its loop.
constexpr double kCallCycles = 12;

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
    const double busy = multiplying() + packing_a() + packing_b() + merging();
    const double a_bytes = 1.0 * task_.rows * task_.depth * family_.element_bytes;
    const double b_bytes = 1.0 * task_.columns * task_.depth * family_.element_bytes;
    const double c_bytes = 1.0 * task_.rows * task_.columns * bytes_of(plan_.product.result);
    // Kernels prefetch the operand that they stream; whatever is packed whole is waited for.
    double streamed = c_bytes;
    double awaited = 0;
    const bool small_b = plan_.route == Route::skinny || plan_.route == Route::dot;
    const bool small_a = plan_.route == Route::interleaved || plan_.route == Route::axpy;
    (small_a ? awaited : streamed) += a_bytes;
    (small_b ? awaited : streamed) += b_bytes;
    const double rate = bytes_per_cycle();
    return std::cbrt(std::pow(busy, 3) + std::pow(streamed / rate, 3)) + awaited / rate;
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
    if (route == Route::axpy)
      slots = std::max(slots, 2.0 * vectors * std::log2(2 * family_.word_depth));
    const double folds = height * std::max<double>(vectors - 1, std::log2(plan_.tiles().spread));
    const double ending = plan_.tiles().spread > 1 ? 2.5 * folds : route == Route::axpy ? 0 : sums;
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
    int64_t rows = task_.rows;
    for (int height = kTileRows; height > 0; --height) {
      const bool exists = plan_.route == Route::axpy
                              ? family_.axpy[height - 1] != nullptr
                              : plan_.tiles().multiply[height - 1][0] != nullptr;
      if (!exists) continue;
      const int64_t strips = rows / height;
      total += strips * (strip(height) + depth_blocks_ * column_blocks_ * kCallCycles);
      rows %= height;
    }
    return total;
  }

  // Lines that lie side by side are interlaced and turned in whole squares, then copied.
  double turning(int64_t lines) const {
    return round_up(lines, family_.lanes) * word_vectors() *
           (1 / rates_.interlace + 1 / rates_.turn);
  }

  double packing_a() const {
    if (!plan_.stages_a()) return 0;
    const double copying = task_.rows * (word_vectors() / rates_.copy + depth_blocks_ * 3);
    return copying + (plan_.product.a_along_k ? 0 : turning(task_.rows));
  }

  double packing_b() const {
    const bool along_k = plan_.product.b_along_k;
    if (plan_.route == Route::axpy) {
      // Rows that end inside a panel, or inside a word, are first copied one by one.
      const int64_t panels = divide_up(task_.columns, plan_.panel_columns());
      const int64_t ragged_depth = task_.depth % family_.word_depth == 0 ? 0 : plan_.block.depth;
      const bool ragged = plan_.product.n % plan_.panel_columns() != 0;
      return kCallCycles * (ragged_depth * panels + (ragged ? task_.depth : 0));
    }
    const int64_t spread = plan_.tiles().spread;
    const double vectors = round_up(task_.columns, family_.lanes / spread) * word_vectors();
    const double correcting = family_.offset ? vectors : 0;
    if (spread == 1) return correcting + vectors / (along_k ? rates_.turn : rates_.interlace);
    return correcting + 1.5 * vectors / rates_.copy + (along_k ? 0 : turning(task_.columns));
  }

  double merging() const {
    if (plan_.stores_to_c() || plan_.depth_parts() > 1) return 0;
    if (!plan_.swapped) return merging_all() + 2.0 * task_.rows;
    const double squares = divide_up(task_.rows, family_.lanes) * sum_vectors();
    return squares * family_.lanes * (1 / rates_.turn + 1 / rates_.merge);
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
  const double rounds = divide_up(plan.task_count(), plan.threads);
  double cycles = rounds * plan.task_batch * task.cycles();
  if (plan.threads > 1) cycles += model.machine.fork_cycles;
  // One thread adds up the parts of K, which other cores wrote.
  if (plan.depth_parts() > 1)
    cycles += 4 * plan.task_count() * plan.task_batch * task.merging_all();
  return cycles;
}

}  // namespace kb::native
