#include "backends/native/engine/plan.h"

namespace kb::native {

std::string Plan::name() const {
  constexpr const char* kRouteNames[] = {"interleaved", "hybrid", "skinny", "dot", "axpy"};
  const int height =
      route == Route::axpy && family().axpy[kTileRows - 1] == nullptr ? 2 : kTileRows;
  return std::string(kernels.isa) + '_' + kRouteNames[static_cast<int>(route)] + '_' +
         family().name + '_' + std::to_string(height) + 'x' + std::to_string(panel_columns()) +
         (swapped ? "_swapped" : "");
}

const Tiles& Plan::tiles() const {
  return route == Route::dot      ? family().dot
         : route == Route::skinny ? family().skinny
                                  : family().wide;
}

int64_t Plan::panel_columns() const {
  const Family& f = family();
  return route == Route::axpy ? f.axpy_vectors * f.lanes
                              : f.tile_vectors * f.lanes / tiles().spread;
}

int64_t Plan::step_depth() const { return tiles().spread * family().word_depth; }

unsigned Plan::heights() const {
  unsigned found = 0;
  for (int i = 0; i < kTileRows; ++i) {
    const bool present =
        route == Route::axpy ? family().axpy[i] != nullptr : tiles().multiply[i][0] != nullptr;
    found |= (present ? 2U : 0U) << i;
  }
  return found;
}

int64_t Plan::task_count() const {
  return divide_up(product.batch, task_batch) * divide_up(product.m, task.rows) *
         divide_up(product.n, task.columns) * depth_parts();
}

bool Plan::stages_a() const {
  if (route != Route::hybrid) return route == Route::interleaved || route == Route::axpy;
  return family().widens || family().offset || product.k % family().word_depth != 0;
}

bool Plan::dense_sums() const {
  return route == Route::dot && product.n == 1 && product.epilogue.count == 0;
}

bool Plan::stores_to_c() const {
  return (route == Route::interleaved || route == Route::hybrid) && !swapped &&
         product.epilogue.count == product.starts_with_bias() + product.ends_with_relu() &&
         task.depth >= product.k;
}

}  // namespace kb::native
