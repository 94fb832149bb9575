#include <algorithm>
#include <cmath>
#include <numeric>

#include "gemm/engine/cost.h"

namespace kb::native {
namespace {

// The share of a cache that data can fill and still stay there.
constexpr double kUsableShare = 0.6;
// Starting on a run of memory takes as long as reading this much of it.
constexpr double kRunStartBytes = 340;
// Against a sequential read of as many bytes: tiles that go down the rows of a matrix, and writes.
constexpr double kDownA = 2.8;
constexpr double kDownB = 1.5;
constexpr double kWriting = 1.4;
constexpr double kWritingTurned = 2.8;
// Against the plain rate of the second-level cache.
constexpr double kStagedA = 2.5;
constexpr double kStridingA = 0.4;
constexpr double kStridingB = 0.06;

// How much of `bytes`, read again and again, a cache fails to keep.
double missed(double bytes, int64_t cache_bytes) {
  return std::clamp(bytes / (kUsableShare * cache_bytes) - 1, 0.0, 1.0);
}

// For one thread to read a byte of the operands, from wherever they stay between calls.
double byte_cycles(const Plan& plan, const CostModel& model) {
  const MachineRates& machine = model.machine;
  // Another core always helps a little, even where one nearly fills the bus.
  const double memory = std::hypot(0.5 / machine.memory, plan.threads / machine.memory_total);
  if (plan.product.cold) return memory;
  const double own = plan.product.bytes_in(plan.share_batch, plan.share);
  double cycles = missed(own, model.l1_bytes) / machine.l2;
  cycles = std::lerp(cycles, 1 / machine.last_level, missed(own, model.l2_bytes));
  return std::lerp(cycles, memory, missed(plan.product.bytes(), model.last_level_bytes));
}

// What reading some lines of an operand amounts to, a block at a time.
double read_bytes(const Piece& piece, bool along_k, int64_t lines, int64_t block_lines,
                  int64_t all_lines) {
  const Plan& plan = piece.plan;
  const int64_t run = along_k ? plan.block.depth : std::min(lines, block_lines);
  const double starting = run == (along_k ? plan.product.k : all_lines) ? 0 : kRunStartBytes / run;
  return (plan.family().element_bytes + starting) * lines * piece.size.depth;
}

// What comes from the second-level cache again and again, as it does not stay in the first.
double reread_bytes(const Piece& piece, int64_t l1_bytes) {
  const Plan& plan = piece.plan;
  const Family& family = plan.family();
  const auto [rows, columns, depth] = piece.size;
  const double strips = divide_up(rows, kTileRows);
  const double b_bytes = plan.packs_b() ? 1.0 * columns * piece.words() * family.word_bytes
                                        : 1.0 * columns * depth * family.element_bytes;
  const double b_parts = plan.route == Route::axpy ? piece.sweeps() : piece.blocks();
  double bytes =
      (plan.packs_b() ? strips : strips - 1) * b_bytes * missed(b_bytes / b_parts, l1_bytes);
  if (plan.route == Route::interleaved) {
    const double a_bytes = 1.0 * rows * piece.words() * family.word_bytes;
    bytes += kStagedA * (1 + piece.blocks() / piece.depth_blocks()) * a_bytes *
             missed(a_bytes / piece.depth_blocks(), l1_bytes);
  }
  return bytes;
}

// The room that `count` runs of memory take in a cache. Runs that are whole pages apart, or simple
// fractions of one, fall in few of its sets.
double room_for(int64_t count, int64_t run_bytes, int64_t stride, int64_t way_bytes) {
  return 1.0 * count * std::max(run_bytes, std::gcd(stride, way_bytes));
}

// A tile that goes down an operand in place waits for lines that no prefetcher foresaw.
double striding_cycles(const Piece& piece, const CostModel& model) {
  constexpr int64_t kWays = 16;
  const Plan& plan = piece.plan;
  const Product& p = plan.product;
  const int64_t element = plan.family().element_bytes;
  const int64_t panel_bytes = plan.panel_columns() * element;
  const int64_t depth = plan.block.depth;
  const double steps = 1.0 * divide_up(piece.size.rows, kTileRows) *
                       divide_up(piece.size.columns, plan.panel_columns()) * piece.size.depth;
  double cycles = 0;
  if (!p.a_along_k && !plan.stages_a()) {
    const double room =
        room_for(depth, kCacheLine, p.m * element, kPageBytes) + depth * panel_bytes;
    cycles += kStridingA * kCacheLine / model.machine.l2 * missed(room, model.l1_bytes);
  }
  if (plan.route == Route::direct && piece.size.rows > kTileRows) {
    const double room =
        room_for(depth, plan.block.columns * element, p.n * element, model.l2_bytes / kWays);
    cycles += kStridingB * panel_bytes *
              (missed(room, model.l1_bytes) / model.machine.l2 +
               missed(room, 2 * model.l2_bytes) / model.machine.last_level);
  }
  return steps * cycles;
}

}  // namespace

Traffic traffic_of(const Piece& piece, const CostModel& model) {
  const Plan& plan = piece.plan;
  const Product& p = plan.product;
  const auto [rows, columns, depth] = piece.size;
  Traffic traffic = {.streamed = reread_bytes(piece, model.l1_bytes) / model.machine.l2,
                     .awaited = striding_cycles(piece, model)};
  const auto add = [&, cycles = byte_cycles(plan, model)](double bytes, bool streamed) {
    (streamed ? traffic.streamed : traffic.awaited) += bytes * cycles;
  };

  const bool down_a = !p.a_along_k && !plan.stages_a();
  add(read_bytes(piece, p.a_along_k, rows, plan.block.rows, p.m) * (down_a ? kDownA : 1),
      !plan.stages_block_of_a() && !down_a);

  // B is waited for as it is packed, unless it was prefetched during the block before.
  const bool down_b = plan.route == Route::direct && columns > 2 * plan.panel_columns();
  add(read_bytes(piece, p.b_along_k, columns, plan.block.columns, p.n) * (down_b ? kDownB : 1),
      !plan.packs_b() || (plan.from_memory && piece.blocks() > 1));

  add((plan.transposes_c() ? kWritingTurned : kWriting) * rows * columns * bytes_of(p.result),
      plan.stores_to_c());
  return traffic;
}

}  // namespace kb::native
