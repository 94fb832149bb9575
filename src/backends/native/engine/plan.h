#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/native/engine/families.h"
#include "backends/native/engine/rates.h"

namespace kb::native {

// A problem as the kernels see it.
struct Product {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  bool a_along_k;
  bool b_along_k;
  Element operand;
  Element result;
  FusedSteps epilogue;

  bool starts_with_bias() const {
    return epilogue.count > 0 && epilogue.steps[0].function == FusedFunction::bias;
  }
  bool ends_with_relu() const {
    return epilogue.count > 0 && epilogue.steps[epilogue.count - 1].function == FusedFunction::relu;
  }
  double bytes() const {
    return 1.0 * batch * (1.0 * (m + n) * k * bytes_of(operand) + 1.0 * m * n * bytes_of(result));
  }
};

enum class Route {
  interleaved,  // Both operands are packed in blocks.
  hybrid,       // B is packed; A is read in place, or converted a few rows at a time.
  skinny,       // As hybrid, but lanes also run along K, so few columns fill the vectors.
  dot,          // Lanes run along K alone.
  axpy,         // B is read in place, row by row; the few rows of A are packed.
};

inline constexpr Route kRoutes[] = {Route::hybrid, Route::interleaved, Route::skinny, Route::dot,
                                    Route::axpy};

// A piece of the product, in elements.
struct Extent {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

struct Plan {
  Kernels kernels;
  Route route;
  bool swapped;     // The kernels compute the transpose of C, with A and B in each other's roles.
  Product product;  // After that swap.
  int threads;
  int64_t task_batch;   // One thread takes a task: this many products,
  Extent task;          // or this much of one,
  Extent block;         // and goes through it in blocks that suit the caches.
  int64_t sweep_depth;  // The rows of B that axpy takes at a time.
  bool prefetches;      // The operands do not stay in the cores' own caches.
  bool streams;         // Reading A takes much of the time.
  bool keeps_b;         // All blocks of a task's B stay packed, for the next task.
  double cycles;

  std::string name() const;
  const Family& family() const { return *kernels.family; }
  const Tiles& tiles() const;  // Those of any route but axpy.
  bool exists() const { return tiles().pack != nullptr; }
  int64_t panel_columns() const;
  int64_t step_depth() const;
  unsigned heights() const;  // Bit h is set if there are kernels for strips of h rows.

  int64_t depth_parts() const { return divide_up(product.k, task.depth); }
  int64_t task_count() const;
  bool stages_a() const;     // A is copied before the kernels read it.
  bool dense_sums() const;   // The sums of a single column lie side by side, as in C.
  bool stores_to_c() const;  // The kernels write C themselves, without a merge.
};

struct EqualStrips {
  int64_t height;
  int64_t count;
};

// How to begin on `rows` rows, given Plan::heights(). Two strips of 4 beat one of 6 and one of 2.
inline EqualStrips next_strips(int64_t rows, unsigned heights) {
  const auto has = [&](int64_t height) { return (heights >> height & 1) != 0; };
  if (has(4) && (rows == 7 || rows == 8)) return {4, rows / 4};
  if (has(3) && rows == 5 && !has(5)) return {3, 1};
  if (rows >= kTileRows && has(kTileRows)) {
    const int64_t rest = rows % kTileRows;
    return {kTileRows, rows / kTileRows - (has(4) && (rest == 1 || rest == 2) ? 1 : 0)};
  }
  int64_t height = rows < kTileRows ? rows : kTileRows;
  while (!has(height)) --height;
  return {height, height == rows ? 1 : rows / height};
}

// Each kernel that can do `product`, divided in each way that is worth estimating.
std::vector<Plan> all_plans(const Product& product, const std::vector<Kernels>& kernels,
                            int max_threads, const CostModel& model);

// The quickest of all_plans() for each kernel, the quickest kernel first.
std::vector<Plan> candidates(const Product& product, const std::vector<Kernels>& kernels,
                             int max_threads, const CostModel& model);

double estimate_cycles(const Plan& plan, const CostModel& model);

}  // namespace kb::native
