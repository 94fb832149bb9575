#include "gemm/engine/plan.h"

namespace kb::native {

std::string Plan::name() const {
  constexpr const char* kRouteNames[] = {"interleaved", "hybrid", "direct",
                                         "skinny",      "dot",    "axpy"};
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

bool Plan::exists() const {
  return route == Route::direct ? family().plain : tiles().pack != nullptr;
}

int64_t Plan::panel_columns() const {
  const Family& f = family();
  return route == Route::axpy ? f.axpy_vectors * f.lanes
                              : f.tile_vectors * f.lanes / tiles().spread;
}

int64_t Plan::padded_columns(int64_t columns) const {
  return round_up(columns, family().lanes / tiles().spread);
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

int64_t Plan::share_count() const {
  return divide_up(product.batch, share_batch) * divide_up(product.m, share.rows) *
         divide_up(product.n, share.columns) * depth_parts();
}

int64_t Plan::tasks_in_share() const {
  return divide_up(share_batch, task_batch) * divide_up(share.rows, task.rows) *
         divide_up(share.columns, task.columns);
}

bool Plan::stages_a() const {
  if (route != Route::hybrid) return stages_block_of_a();
  return family().widens || family().offset || product.k % family().word_depth != 0;
}

bool Plan::dense_sums() const {
  return route == Route::dot && product.n == 1 && product.epilogue.count == 0;
}

// A single row or column lies as its transpose does, but takes its bias the other way.
bool Plan::transposes_c() const {
  return swapped && ((product.m > 1 && product.n > 1) || product.has_bias());
}

bool Plan::stores_to_c() const {
  return is_wide() && !transposes_c() &&
         product.epilogue.count == product.starts_with_bias() + product.ends_with_relu() &&
         task.depth >= product.k;
}

}  // namespace kb::native
