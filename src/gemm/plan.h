#pragma once

#include <cstdint>
#include <string>

#include "gemm/families.h"
#include "gemm/product.h"

namespace kb::gemm {

class Route;

// When an operand is copied into the form that the micro-kernel reads.
enum class Packing { never, by_strip, by_block, beforehand };

// How a product is to be computed.
struct Plan {
  Kernels kernels;
  const Route* route;
  Product product;  // As the kernels see it: see Product::oriented().
  Extent size;      // Product::size()
  Packing a_packing;
  Packing b_packing;

  int threads;
  int64_t share_count;  // Each thread starts on an equal share: of this many products,
  Extent share;         // this much.
  int64_t task_count;   // It takes a task at a time, as deep as the share,
  Extent task;
  Extent block;        // and goes through that in blocks that suit the caches: MC, NC and KC.
  int64_t pass_depth;  // The rows of B that axpy takes at a time.
  int64_t prefetch_distance;  // In a stream of B that was packed beforehand.
  bool beyond_l2;             // The operands do not stay in the cores' own caches.
  bool from_memory;           // Nor in the last-level one.
  int64_t spaced_rows;  // Where reading A takes much of the time, the long runs to read at once.
  bool transposes_a;    // Lines of A that lie side by side are packed as rows.
  bool keeps_b;         // All blocks of a task's B stay packed, for the next task.
  double cycles;

  std::string name() const;
  const Family& family() const { return *kernels.family; }
  const MicroKernel& kernel() const;

  int64_t depth_parts() const { return divide_up(size.depth, share.depth); }
  int64_t shares() const;
  int64_t tasks_in_share() const;

  int64_t words(int64_t depth) const { return divide_up(depth, family().word_depth); }
  int64_t padded_columns(int64_t columns) const {
    return round_up(columns, kernel().least_columns);
  }
  bool converts_a() const;  // Its lines, even if they lie along K, are not yet rows of words.
  bool packs_a() const { return a_packing != Packing::never; }
  bool packs_a_by_step() const { return packs_a() && !product.a.along_k() && !transposes_a; }
  uint32_t offset_for(const Factor& factor) const;  // kTopBits or 0

  bool has_dense_accumulators() const;  // Those of a single column lie side by side, as in C.
  int64_t accumulator_stride(int64_t columns) const;
  bool transposes_c() const;
  bool tiles_can_finish() const;  // A tile of spread 1 can make results without a merge.
};

// Rows an odd number of cache lines apart fall in different sets.
inline int64_t spaced_stride(int64_t row_bytes) {
  return (divide_up(row_bytes, kCacheLine) | 1) * kCacheLine;
}

}  // namespace kb::gemm
