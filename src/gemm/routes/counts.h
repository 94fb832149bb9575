#pragma once

#include <functional>

#include "gemm/plan.h"
#include "gemm/rates.h"

namespace kb::gemm {

// The cycles of one task on one product.
struct Cost {
  // Were all data in the first-level cache.
  double multiplying = 0;
  double copying = 0;  // Packing and merging.
  // Moving data to and from that cache.
  double streamed = 0;  // While the kernels multiply.
  double awaited = 0;

  void add_traffic(double cycles, bool is_streamed) {
    (is_streamed ? streamed : awaited) += cycles;
  }
};

// Setting out a block, calling a kernel, beginning and ending a tile, and beginning on a row.
inline constexpr double kBlockCycles = 200;
inline constexpr double kCallCycles = 15;
inline constexpr double kTileCycles = 16;
inline constexpr double kRowCycles = 2.5;

// The work in one task on one product, in the terms that routes have in common.
class Counts {
 public:
  Counts(const Plan& of, const Extent& piece, const CostModel& cost_model)
      : plan(of),
        family(of.family()),
        kernel(of.kernel()),
        size(piece),
        model(cost_model),
        rates(cost_model.rates_of(of.kernels.name())) {}

  int64_t words() const { return plan.words(size.depth); }
  int64_t vectors_of(int64_t count) const { return divide_up(count, family.lanes); }
  double steps() const { return divide_up(size.depth, kernel.kr); }
  double strips() const { return divide_up(size.rows, kernel.mr); }
  double panels() const { return divide_up(size.columns, kernel.nr); }
  double depth_blocks() const { return divide_up(size.depth, plan.block.depth); }
  double blocks() const { return depth_blocks() * divide_up(size.columns, plan.block.columns); }
  double accumulator_vectors() const { return 1.0 * size.rows * vectors_of(size.columns); }

  // The sum over the strips, with the calls for each run of equal ones.
  double over_strips(const std::function<double(int64_t height)>& strip_cycles) const;
  // In the time of one multiply-add instruction, for a step that has `loads` besides its own.
  static double step_slots(int64_t height, int64_t vectors, double loads);
  // The share of vector loads from an operand in place that straddle two cache lines.
  double straddling(const Factor& factor) const;

  // Cycles of copying.
  double transposing(int64_t lines) const;   // Lines that lie side by side become rows.
  double interleaving(int64_t lines) const;  // Or only the elements of each word come together.
  double packing_a() const;
  double merging() const;
  double ragged_edges(bool in_a, bool in_b) const;

  // Cycles of traffic: from wherever the operand stays between calls, a block at a time,
  double reading_a() const { return reading(plan.product.a, size.rows, plan.block.rows); }
  double reading_b() const { return reading(plan.product.b, size.columns, plan.block.columns); }
  double writing_c() const;
  double byte_cycles(bool is_cold) const;
  // and from the second-level cache, for what is read again in `parts` too large for the first.
  double rereading(double bytes, double parts) const;

  const Plan& plan;
  const Family& family;
  const MicroKernel& kernel;
  const Extent size;
  const CostModel& model;
  const FamilyRates& rates;

 private:
  double reading(const Factor& factor, int64_t lines, int64_t block_lines) const;
};

// How much of `bytes`, read again and again, a cache fails to keep.
double missed(double bytes, int64_t cache_bytes);
// The room that `count` runs of memory take in a cache. Runs that are whole pages apart, or simple
// fractions of one, fall in few of its sets.
double room_for(int64_t count, int64_t run_bytes, int64_t stride, int64_t way_bytes);

// Of an operand, from one stored row to the next.
inline int64_t stride_bytes(const View& view) {
  return view.format.bytes_of(view.leading_dimension());
}

}  // namespace kb::gemm
