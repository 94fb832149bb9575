#include "gemm/routes/counts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gemm/routes/strips.h"

namespace kb::gemm {
namespace {

// In slots, each the time of one multiply-add instruction.
constexpr double kAccumulatorsInFlight = 9;  // A tile with fewer waits for its own results.
constexpr double kLoadSlots = 1.3;

// Against the measured rate of the plainest such copy.
constexpr double kTransposing = 1.8;
constexpr double kInterleaving = 1.2;

// The share of a cache that data can fill and still stay there.
constexpr double kUsableShare = 0.6;
// Starting on a run of memory takes as long as reading this much of it.
constexpr double kRunStartBytes = 340;
// Against a sequential read of as many bytes.
constexpr double kWriting = 1.4;
constexpr double kWritingTransposed = 2.8;

}  // namespace

double missed(double bytes, int64_t cache_bytes) {
  return std::clamp(bytes / (kUsableShare * cache_bytes) - 1, 0.0, 1.0);
}

double room_for(int64_t count, int64_t run_bytes, int64_t stride, int64_t way_bytes) {
  return 1.0 * count * std::max(run_bytes, std::gcd(stride, way_bytes));
}

double Counts::over_strips(const std::function<double(int64_t)>& strip_cycles) const {
  double total = 0;
  for (int64_t rows = size.rows; rows > 0;) {
    const auto [height, count] = next_strips(rows, kernel);
    total += count * strip_cycles(height) + 2 * blocks() * kCallCycles;
    rows -= height * count;
  }
  return total;
}

double Counts::step_slots(int64_t height, int64_t vectors, double loads) {
  return std::max(
      {1.0 * height * vectors, kAccumulatorsInFlight, kLoadSlots * (height + vectors + loads)});
}

double Counts::straddling(const Factor& factor) const {
  const int64_t vector_bytes = family.lanes * family.word_bytes;
  return 1.0 * (vector_bytes - std::gcd(stride_bytes(factor), vector_bytes)) / kCacheLine;
}

double Counts::transposing(int64_t lines) const {
  return round_up(lines, family.lanes) * vectors_of(words()) *
         (kTransposing / rates.transpose + (family.word_depth > 1 ? 1 / rates.interleave : 0));
}

double Counts::interleaving(int64_t lines) const {
  return kInterleaving * round_up(vectors_of(lines), family.word_depth) * words() /
         rates.interleave;
}

double Counts::packing_a() const {
  if (!plan.packs_a()) return 0;
  if (plan.packs_a_by_step()) return interleaving(size.rows) + kRowCycles * words();
  if (!plan.product.a.along_k()) return transposing(size.rows);
  return size.rows * (vectors_of(words()) / rates.copy + depth_blocks() * kRowCycles);
}

double Counts::merging() const {
  if (plan.has_dense_accumulators()) return 0;
  if (!plan.transposes_c()) return accumulator_vectors() / rates.merge + kRowCycles * size.rows;
  const double c_vectors = 1.0 * size.columns * vectors_of(size.rows);
  const double squares = vectors_of(size.rows) * vectors_of(size.columns);
  return squares * family.lanes / rates.transpose + c_vectors / rates.merge +
         kRowCycles * size.columns * divide_up(size.rows, 3 * family.lanes);
}

// Without masks, each vector that a row of A, B or C does not fill takes a call.
double Counts::ragged_edges(bool in_a, bool in_b) const {
  if (family.masks) return 0;
  const int64_t vector_elements = family.lanes * family.word_depth;
  const auto partial = [&](const Factor& factor, int64_t lines) -> double {
    if (factor.along_k()) return size.depth % vector_elements != 0 ? lines : 0;
    return lines % vector_elements != 0 ? size.depth : 0;
  };
  double count = 0;
  if (in_a) count += partial(plan.product.a, size.rows);
  if (in_b) count += partial(plan.product.b, size.columns);
  const auto [c_rows, c_columns] =
      plan.transposes_c() ? std::pair(size.columns, size.rows) : std::pair(size.rows, size.columns);
  if (c_columns % family.lanes != 0 && !plan.has_dense_accumulators()) count += c_rows;
  return count * kCallCycles;
}

double Counts::byte_cycles(bool is_cold) const {
  const MachineRates& machine = model.machine;
  // Another core always helps a little, even where one nearly fills the bus.
  const double memory = std::hypot(0.5 / machine.memory, plan.threads / machine.memory_total);
  if (is_cold) return memory;
  const double own = plan.product.bytes_in(plan.share_count, plan.share);
  double cycles = missed(own, model.l1_bytes) / machine.l2;
  cycles = std::lerp(cycles, 1 / machine.last_level, missed(own, model.l2_bytes));
  return std::lerp(cycles, memory, missed(plan.product.bytes(), model.last_level_bytes));
}

double Counts::reading(const Factor& factor, int64_t lines, int64_t block_lines) const {
  const int64_t run = factor.along_k() ? plan.block.depth : std::min(lines, block_lines);
  const double gap =
      run < factor.stored_columns() ? kRunStartBytes : factor.format.bytes_of(factor.padding);
  return (family.element_bytes + std::min(gap, kRunStartBytes) / run) * lines * size.depth *
         byte_cycles(factor.cold);
}

double Counts::writing_c() const {
  const Product& p = plan.product;
  return (plan.transposes_c() ? kWritingTransposed : kWriting) * size.rows *
         p.c.format.bytes_of(size.columns) * byte_cycles(p.a.cold && p.b.cold);
}

double Counts::rereading(double bytes, double parts) const {
  return bytes * missed(bytes / parts, model.l1_bytes) / model.machine.l2;
}

}  // namespace kb::gemm
