#include "gemm/routes/tiled.h"

#include <algorithm>
#include <cmath>

#include "gemm/routes/macro_kernel.h"

namespace kb::gemm {
namespace {

constexpr double kReduceCycles = 0.8;   // For each vector whose lanes are added up.
constexpr double kSpreadPacking = 1.5;  // Against the rate of a plain copy.
// For tiles that go down the rows of A in place: against a sequential read of as many bytes, and
// against the plain rate of the second-level cache.
constexpr double kDownA = 2.8;
constexpr double kStridingA = 0.4;

// A tile that goes down A in place waits for lines that no prefetcher foresaw.
double striding_down_a(const Counts& piece) {
  const int64_t depth = piece.plan.block.depth;
  const double room = room_for(depth, kCacheLine, stride_bytes(piece.plan.product.a), kPageBytes) +
                      depth * piece.kernel.nr * piece.family.element_bytes;
  return piece.strips() * piece.panels() * piece.size.depth * kStridingA * kCacheLine /
         piece.model.machine.l2 * missed(room, piece.model.l1_bytes);
}

}  // namespace

int64_t TiledRoute::block_depth(const Plan& plan, int64_t block_words,
                                const CostModel& model) const {
  double least = std::sqrt(3.2 * block_words);
  // Rows of B that lie along N are read in longer runs in a shallower block. That costs more visits
  // to the accumulators, and so pays where those are few.
  if (!plan.product.b.along_k() && plan.beyond_l2) {
    least = std::min(least, 16 * std::sqrt(plan.task.rows));
  }
  const int64_t words =
      std::max<int64_t>(block_words / plan.padded_columns(plan.task.columns), least);
  const int64_t l1_words = model.l1_bytes / plan.family().word_bytes;
  return plan.packs_a() ? std::min(words, l1_words * 2 / 3 / plan.kernel().mr) : words;
}

void TiledRoute::cut_task(Plan& plan, int64_t block_columns, int64_t kept_words) const {
  Extent& task = plan.task;
  task.columns = piece_size(task.columns, block_columns, plan.kernel().nr);
  if (plan.block.depth < task.depth) {
    task.rows = piece_size(task.rows, kept_words / round_up(task.columns, plan.family().lanes),
                           plan.kernel().mr);
  }
}

void TiledRoute::block(Plan& plan, const CostModel& model) const {
  const Family& family = plan.family();
  const MicroKernel& tile = plan.kernel();
  const Extent& task = plan.task;

  // With few rows, packing is much of the work, and the next block must fit beside this one.
  const int64_t block_words =
      model.l2_bytes / (task.rows < 64 * tile.mr ? 4 : 2) / family.word_bytes;
  plan.block.depth =
      piece_size(task.depth, block_depth(plan, block_words, model) * family.word_depth,
                 family.lanes * family.word_depth);
  const int64_t words = plan.words(plan.block.depth);
  const int64_t block_columns = block_words * 5 / 4 / words;
  const bool small_b =
      plan.padded_columns(task.columns) * task.depth <= block_words * family.word_depth;

  // Unfinished accumulators and packed A come back from the last-level cache, which the cores
  // share.
  cut_task(plan, block_columns, 4 * model.l2_bytes / family.word_bytes);
  plan.block.rows = task.rows;
  plan.block.columns = piece_size(task.columns, block_columns, tile.nr);
  plan.keeps_b = small_b && task.columns == plan.block.columns;
  // Left side by side, a strip's rows take a cache line for each step.
  plan.transposes_a = words * kCacheLine > model.l1_bytes / 8;
  const bool streams_a = plan.beyond_l2 && plan.product.a.along_k() &&
                         plan.a_packing != Packing::by_block && task.columns <= 4 * family.lanes;
  plan.spaced_rows = streams_a ? tile.mr : 0;
}

// Tasks whose B is one block share its packing.
void TiledRoute::subdivide(Plan& plan, int64_t factor) const {
  const int64_t unit = 8 * plan.kernel().mr;
  if (!plan.keeps_b) return;
  plan.block.rows = plan.task.rows =
      piece_size(plan.task.rows, round_up(plan.task.rows / factor, unit), unit);
}

bool TiledRoute::finishes_c(const Plan& plan) const {
  return kernel(plan.family()).spread == 1 && plan.tiles_can_finish();
}

double TiledRoute::tile_cycles(const Counts& piece, int64_t height, int64_t vectors) const {
  const double slots =
      piece.steps() * Counts::step_slots(height, vectors, extra_loads(piece, height, vectors));
  double cycles = slots / multiply_rate(piece.rates) + piece.depth_blocks() * kTileCycles;
  if (kernel(piece.family).spread > 1) {
    cycles += piece.depth_blocks() * kReduceCycles * height * (vectors + 1);
    if (piece.size.depth % piece.kernel.kr != 0) cycles += kRowCycles * height;
  }
  return cycles;
}

double TiledRoute::strip_cycles(const Counts& piece, int64_t height) const {
  const int64_t vectors = piece.vectors_of(piece.size.columns * kernel(piece.family).spread);
  const int64_t panels = vectors / piece.kernel.vectors;
  const int64_t rest = vectors % piece.kernel.vectors;
  // Otherwise one call takes all strips.
  const bool is_packed = piece.plan.a_packing == Packing::by_strip;
  const bool is_alone = is_packed || (piece.plan.from_memory && panels > 0 && rest > 0);
  const int calls = is_alone ? is_packed + (panels > 0) + (rest > 0) : 0;
  return panels * tile_cycles(piece, height, piece.kernel.vectors) +
         (rest > 0 ? tile_cycles(piece, height, rest) : 0) + calls * piece.blocks() * kCallCycles;
}

void TiledRoute::add_cost_of_b(const Counts& piece, Cost& cost) const {
  const int64_t columns = piece.size.columns;
  const bool along_k = piece.plan.product.b.along_k();
  const double vectors = piece.plan.padded_columns(columns) * piece.vectors_of(piece.words());
  if (kernel(piece.family).spread == 1) {
    cost.copying += along_k ? vectors / piece.rates.transpose : piece.interleaving(columns);
  } else {
    cost.copying +=
        vectors * kSpreadPacking / piece.rates.copy + (along_k ? 0 : piece.transposing(columns));
  }
  // B is waited for as it is packed, unless it was prefetched during the block before.
  cost.add_traffic(piece.reading_b(), piece.plan.from_memory && piece.blocks() > 1);
  cost.streamed +=
      piece.strips() *
      piece.rereading(1.0 * columns * piece.words() * piece.family.word_bytes, piece.blocks());
}

Cost TiledRoute::cost(const Counts& piece) const {
  const Plan& plan = piece.plan;
  const bool loads_vectors_of_a = plan.packs_a() || kernel(piece.family).spread > 1;
  Cost cost = {
      .multiplying = piece.over_strips([&](int64_t height) { return strip_cycles(piece, height); }),
      .copying = kBlockCycles * piece.blocks() + piece.packing_a() +
                 (finishes_c(plan) ? 0 : piece.merging()) +
                 piece.ragged_edges(loads_vectors_of_a, true)};
  if (plan.product.a.along_k() || plan.packs_a()) {
    cost.add_traffic(piece.reading_a(), plan.a_packing != Packing::by_block);
  } else {
    cost.awaited += kDownA * piece.reading_a() + striding_down_a(piece);
  }
  add_cost_of_b(piece, cost);
  cost.add_traffic(piece.writing_c(), finishes_c(plan));
  return cost;
}

std::unique_ptr<Loop> TiledRoute::make_loop(const Plan& plan) const {
  return std::make_unique<MacroKernel>(plan, kernel(plan.family()), finishes_c(plan));
}

}  // namespace kb::gemm
