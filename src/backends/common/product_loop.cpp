#include "backends/common/product_loop.h"

#include <algorithm>
#include <atomic>

#include "backends/common/keys.h"
#include "problems/products.h"
#include "runtime/team.h"
#include "support/rounding.h"

namespace kb {
namespace {

// What the calls of a loop share.
struct LoopPlan {
  struct Step {
    Products::Product product;  // Its offset of packed weights is that in their packed copy.
    int64_t plain_weights;
    const Routine* routines;  // One for each thread.
  };
  std::map<int64_t, std::vector<Routine>> by_rows;
  std::vector<Step> steps;
  int64_t scratch_share = 0;  // Of each thread.

  void run(int64_t index, int thread, const Operands& operands, std::byte* scratch) const {
    const Step& step = steps[index];
    step.routines[thread].call(
        {static_cast<const std::byte*>(operands.a) + step.product.a,
         static_cast<const std::byte*>(operands.b) + step.product.b,
         static_cast<std::byte*>(operands.c) + step.product.c, operands.bias},
        scratch + thread * scratch_share);
  }
};

}  // namespace

Problem one_product_of(Problem problem, int64_t rows) {
  if (problem.a.transposed) problem.a.padding += problem.m - rows;
  problem.m = rows;
  problem.batch = 1;
  problem.groups.clear();
  problem.a.broadcast = problem.b.broadcast = false;
  return problem;
}

Problem with_batch_folded(Problem problem) {
  if (problem.b.broadcast && !problem.a.transposed && problem.batch * problem.m <= kMaxSize) {
    problem.m *= std::exchange(problem.batch, 1);
    problem.b.broadcast = false;
  }
  return problem;
}

ProductLoop::ProductLoop(const BackendSetup& setup)
    : choice_(key_choice(setup, "loop", {"auto", "serial", "parallel"})), threads_(setup.threads) {}

int ProductLoop::team_for(const Problem& problem) const {
  const int64_t count = Products(problem).size();
  if (count == 1 || choice_ == "serial") return 1;
  // Whole products for each thread beat threads within each product, unless some would stand idle.
  const bool spreads_well =
      problem.groups.empty()
          ? count % threads_ == 0 || count >= 8 * threads_
          : count >= 4 * threads_ && std::ranges::max(problem.groups) * threads_ <= problem.m;
  return spreads_well || choice_ == "parallel" ? threads_ : 1;
}

Routine ProductLoop::over(const Problem& problem, int team, const MakeRoutine& make) {
  const Products products(problem);
  if (problem.batch == 1 && problem.groups.empty()) return make(problem);

  const auto plan = std::make_shared<LoopPlan>();
  const bool shares_weights = problem.input(problem.weights_in).broadcast;
  Routine loop;
  for (int64_t index = 0; index < products.size(); ++index) {
    Products::Product product = products[index];
    std::vector<Routine>& routines = plan->by_rows[product.rows];
    while (std::ssize(routines) < team) {
      routines.push_back(make(one_product_of(problem, product.rows)));
    }
    const Routine& routine = routines.front();
    plan->scratch_share = std::max(plan->scratch_share, round_up(routine.scratch_bytes, 4096));
    int64_t& weights = problem.weights_in == Input::a ? product.a : product.b;
    const int64_t plain_weights = weights;
    if (routine.pack) {
      weights = shares_weights ? 0 : round_up(loop.packed_bytes, 64);
      loop.packed_bytes = weights + routine.packed_bytes;
      if (loop.packed_bytes > int64_t(kMaxBytes)) throw OutOfMemory(loop.packed_bytes);
    }
    plan->steps.push_back({product, plain_weights, routines.data()});
  }

  loop.facts = plan->by_rows.rbegin()->second.front().facts;
  loop.scratch_bytes = team * plan->scratch_share;
  if (loop.packed_bytes > 0) {
    loop.pack = [plan, shares_weights, input = problem.weights_in](const void* plain,
                                                                   void* packed) {
      for (const LoopPlan::Step& step : plan->steps) {
        step.routines->pack(static_cast<const std::byte*>(plain) + step.plain_weights,
                            static_cast<std::byte*>(packed) +
                                (input == Input::a ? step.product.a : step.product.b));
        if (shares_weights) break;
      }
    };
  }

  if (problem.groups.empty()) {
    if (team > 1) loop.add_note("our threads share out the batch");
    loop.call = [plan, team](const Operands& operands, std::byte* scratch) {
      for_each_on_team(team, std::ssize(plan->steps), [&](int64_t index, int thread) {
        plan->run(index, thread, operands, scratch);
      });
    };
    return loop;
  }

  loop.add_note(team > 1 ? "a loop over the groups, which our threads share out"
                         : "a loop over the groups");
  // With the largest first and each thread taking the next, all finish at about the same time.
  if (team > 1) {
    std::ranges::stable_sort(plan->steps, std::greater(),
                             [](const LoopPlan::Step& step) { return step.product.rows; });
  }
  loop.call = [plan, team](const Operands& operands, std::byte* scratch) {
    std::atomic<int64_t> next = 0;
    run_on_team(team, [&](int thread, int) {
      for (int64_t index = next++; index < std::ssize(plan->steps); index = next++) {
        plan->run(index, thread, operands, scratch);
      }
    });
  };
  return loop;
}

}  // namespace kb
