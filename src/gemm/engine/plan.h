#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "gemm/engine/families.h"
#include "gemm/engine/rates.h"

namespace kb::native {

// A piece of the product, in elements.
struct Extent {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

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
  bool cold;  // The operands are in no cache when a call begins.

  bool has_bias() const {
    return std::any_of(epilogue.steps, epilogue.steps + epilogue.count,
                       [](const FusedStep& step) { return step.function == FusedFunction::bias; });
  }
  bool starts_with_bias() const {
    return epilogue.count > 0 && epilogue.steps[0].function == FusedFunction::bias;
  }
  bool ends_with_relu() const {
    return epilogue.count > 0 && epilogue.steps[epilogue.count - 1].function == FusedFunction::relu;
  }
  double bytes_in(int64_t products, const Extent& piece) const {
    const auto [rows, columns, depth] = piece;
    return 1.0 * products *
           (1.0 * (rows + columns) * depth * bytes_of(operand) +
            1.0 * rows * columns * bytes_of(result));
  }
  double bytes() const { return bytes_in(batch, {m, n, k}); }
};

enum class Route {
  interleaved,  // Both operands are packed in blocks.
  hybrid,       // B is packed; A is read in place, or converted a few rows at a time.
  direct,       // Both are read in place, which takes f32 or f64 and a B whose rows lie along N.
  skinny,       // As hybrid, but lanes also run along K, so few columns fill the vectors.
  dot,          // Lanes run along K alone.
  axpy,         // B is read in place, row by row; the few rows of A are packed.
};

inline constexpr Route kRoutes[] = {Route::hybrid, Route::interleaved, Route::direct,
                                    Route::skinny, Route::dot,         Route::axpy};

struct Plan {
  Kernels kernels;
  Route route;
  bool swapped;     // The kernels compute the transpose of C, with A and B in each other's roles.
  Product product;  // After that swap.
  int threads;
  int64_t share_batch;  // Each thread starts on an equal share: of this many products,
  Extent share;         // this much.
  int64_t task_batch;   // It takes a task at a time, as deep as the share,
  Extent task;
  Extent block;         // and goes through that in blocks that suit the caches.
  int64_t sweep_depth;  // The rows of B that axpy takes at a time.
  bool spills;          // The operands do not stay in the cores' own caches.
  bool from_memory;     // Nor in the last-level one.
  int64_t spaced_rows;  // Where reading A takes much of the time, the long runs to read at once.
  bool turns_a;         // Lines of A that lie side by side are staged as rows.
  bool keeps_b;         // All blocks of a task's B stay packed, for the next task.
  double cycles;

  std::string name() const;
  const Family& family() const { return *kernels.family; }
  const Tiles& tiles() const;  // Those of any route but axpy.
  bool exists() const;
  bool is_wide() const { return route != Route::axpy && tiles().spread == 1; }
  int64_t panel_columns() const;
  int64_t padded_columns(int64_t columns) const;  // To whole vectors of B.
  int64_t step_depth() const;
  unsigned heights() const;  // Bit h is set if there are kernels for strips of h rows.

  int64_t depth_parts() const { return divide_up(product.k, share.depth); }
  int64_t share_count() const;
  int64_t tasks_in_share() const;
  bool packs_b() const { return route != Route::direct && route != Route::axpy; }
  bool stages_a() const;  // A is copied before the kernels read it, by the strip or the block.
  bool stages_block_of_a() const { return route == Route::interleaved || route == Route::axpy; }
  bool stages_steps() const { return stages_a() && !product.a_along_k && !turns_a; }
  bool dense_sums() const;  // The sums of a single column lie side by side, as in C.
  bool transposes_c() const;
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

inline bool is_one_strip(int64_t rows, unsigned heights) {
  return next_strips(rows, heights).height == rows;
}

// Each kernel that can do `product`, divided in each way that is worth estimating.
std::vector<Plan> all_plans(const Product& product, const std::vector<Kernels>& kernels,
                            int max_threads, const CostModel& model);

// The quickest of all_plans() for each kernel, the quickest kernel first.
std::vector<Plan> candidates(const Product& product, const std::vector<Kernels>& kernels,
                             int max_threads, const CostModel& model);

double estimate_cycles(const Plan& plan, const CostModel& model);

}  // namespace kb::native
