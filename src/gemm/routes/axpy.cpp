#include <algorithm>
#include <cstring>
#include <numeric>

#include "gemm/routes/block_loop.h"
#include "gemm/routes/route.h"
#include "gemm/routes/strips.h"

namespace kb::gemm {
namespace {

class AxpyLoop final : public BlockLoop {
 public:
  explicit AxpyLoop(const Plan& plan)
      : BlockLoop(plan, {.b_bytes = padded_bytes(plan), .keeps_accumulators = true}),
        kernel_(family_.axpy),
        offset_(plan.offset_for(plan.product.b)),
        bytes_of_b_(plan.product.b.bytes()) {}

 private:
  // How far along its rows a strip prefetches, if it is the only one and if it is not.
  static constexpr int64_t kAloneDistance = 512;
  static constexpr int64_t kSharedDistance = 128;

  // For the last word of B, and as many rows as a panel can reach across.
  static int64_t padded_bytes(const Plan& plan) {
    const int64_t nr = plan.kernel().nr;
    return round_up(round_up(plan.block.columns, nr) * plan.family().word_bytes, 4 * kCacheLine) *
           (3 + nr / plan.product.b.leading_dimension());
  }

  // Copies rows of B to where they can be read in whole words and panels.
  Rows padded(const Block& b) const {
    const int64_t row_bytes = b.lines * family_.element_bytes;
    const int64_t stride = round_up(row_bytes, kCacheLine);
    for (int64_t k = 0; k < b.depth; ++k) {
      std::memcpy(room_for_b_ + k * stride, b.data + k * b.stride, row_bytes);
    }
    std::memset(room_for_b_ + b.depth * stride, 0, (-b.depth & (kernel_.kr - 1)) * stride);
    return {room_for_b_, stride};
  }

  // Each strip of rows goes across the same few rows of B. Between them, they prefetch `next`; or
  // without that, each prefetches at `distance` for itself.
  void pass(AxpyCall call, int64_t rows, int64_t distance, const char* next) const {
    const int64_t panel_bytes = kernel_.nr * family_.element_bytes;
    call.ahead = next != nullptr ? next : call.b + distance;
    call.ahead_step = panel_bytes;
    for (int64_t done = 0; done < rows;) {
      const int64_t height = next_strips(rows - done, kernel_).height;
      if (next != nullptr) call.ahead_step = divide_up(panel_bytes * height, rows);
      kernel_.multiply[height - 1](call);
      call.a += height * call.a_stride;
      call.accumulators.data += height * call.accumulators.stride;
      if (next != nullptr) call.ahead += call.panels * call.ahead_step;
      done += height;
    }
  }

  void multiply(const Visit& visit, const Block& next_b) override {
    const auto [rows, columns, depth] = visit.size;
    const int64_t kr = kernel_.kr;
    const int64_t panels = units_covering(columns, kernel_.nr);
    for (int64_t row = 0; visit.first && row < rows; ++row) {
      std::memset(visit.accumulators.data + row * visit.accumulators.stride, 0,
                  panels * kernel_.nr * family_.word_bytes);
    }

    const Block b = b_block(visit.in_b(), columns, depth);
    const auto call_at = [&](int64_t k, int64_t count, int64_t spacing) -> AxpyCall {
      return {.a = packed_a_.data + units_within(k, kr) * packed_a_.step,
              .a_stride = packed_a_.stride,
              .a_step = packed_a_.step,
              .b = b.data + k * b.stride,
              .b_stride = b.stride,
              .stored = b.type,
              .offset = offset_,
              .steps = units_covering(count, kr),
              .spacing = spacing,
              .panels = panels,
              .accumulators = visit.accumulators,
              .corrected_steps = k == 0 && offset_ != 0 ? units_covering(b.depth, kr) : 0};
    };

    // The last panel may read on into padding or the next rows, as those columns' accumulators are
    // never used; but not past the end of B.
    const int64_t spare_bytes =
        matrices_.b + bytes_of_b_ - b.data - panels * kernel_.nr * family_.element_bytes;
    const int64_t safe_depth = spare_bytes < 0 ? 0 : std::min(depth, spare_bytes / b.stride + 1);
    const int64_t in_place = safe_depth & -kr;

    // Where rows of B are short, a single strip takes them from stretches far apart, each of which
    // is then one long run. An odd spacing keeps those out of each other's cache sets.
    int64_t k = 0;
    const bool one_strip = is_one_strip(rows, kernel_);
    const bool short_rows = b.stride <= 4 * kAloneDistance;
    const int64_t distance = !one_strip   ? kSharedDistance
                             : short_rows ? round_up(2 * kAloneDistance, kr * b.stride)
                                          : kAloneDistance;
    if (one_strip && short_rows && plan_.beyond_l2 && in_place > 2 * plan_.pass_depth) {
      const int64_t spacing = (in_place / plan_.pass_depth - 1) | 1;
      pass(call_at(0, plan_.pass_depth, spacing), rows, distance, nullptr);
      k = spacing * plan_.pass_depth;
    }
    for (; k < in_place; k += plan_.pass_depth) {
      const int64_t now = std::min(plan_.pass_depth, in_place - k);
      const char* next = k + now < depth ? b.data + (k + now) * b.stride : next_b.data;
      pass(call_at(k, now, 1), rows, plan_.beyond_l2 ? distance : 0,
           plan_.from_memory && !one_strip ? next : nullptr);
    }
    if (in_place < depth) {
      AxpyCall call = call_at(in_place, depth - in_place, 1);
      const Rows copy = padded({call.b, b.stride, columns, depth - in_place});
      call.b = copy.data;
      call.b_stride = copy.stride;
      pass(call, rows, 0, nullptr);
    }
    if (visit.last) merge(visit.accumulators, visit.in_c(), rows, columns);
  }

  const AxpyKernel& kernel_;
  const uint32_t offset_;
  const int64_t bytes_of_b_;
};

// B is read in place, row by row, and converted in registers. The few rows of A are packed.
class AxpyRoute final : public Route {
  const char* name() const override { return "axpy"; }
  const MicroKernel& kernel(const Family& family) const override { return family.axpy; }

  bool choose_packing(Plan& plan) const override {
    plan.a_packing = Packing::by_block;
    plan.b_packing = Packing::never;
    return !plan.product.b.along_k();
  }

  // One strip streams best along whole rows of B. Several take a narrower piece, whose accumulators
  // stay near at hand, and more rows of it, as those come from the cache after the first strip.
  void block(Plan& plan, const CostModel& model) const override {
    constexpr int64_t kMostRows = 128;
    const Family& family = plan.family();
    Extent& task = plan.task;
    task.rows = piece_size(task.rows, kMostRows, 1);
    const bool one_strip = is_one_strip(task.rows, family.axpy);
    const int64_t columns = one_strip ? model.l2_bytes / 4 / (task.rows * family.word_bytes) : 640;
    task.columns = piece_size(task.columns, columns, family.axpy.nr);
    const int64_t packed_words = one_strip ? 2048 : 256;
    plan.block = {task.rows, task.columns, std::min(task.depth, packed_words * family.word_depth)};
    // Rows a multiple of a page apart compete for the same few lines of the first-level cache.
    const int64_t sets = kPageBytes / std::gcd(stride_bytes(plan.product.b), kPageBytes);
    plan.pass_depth = (one_strip ? 8 : 16) * std::min<int64_t>(sets, 4);
  }

  Cost cost(const Counts& piece) const override {
    constexpr double kInterleaveSlots = 0.7;
    constexpr double kRevisitCycles = 1.4;  // For each vector of accumulators, loaded and stored.
    const auto [rows, columns, depth] = piece.size;
    const int64_t vectors = piece.kernel.vectors;
    const double passes = divide_up(depth, piece.plan.pass_depth);
    const auto strip_cycles = [&](int64_t height) {
      // The rate was measured on a full strip, whose rows share the interleaving of B into words.
      const double interleaving = kInterleaveSlots * vectors * (piece.kernel.kr - 1) *
                                  (1 - 1.0 * height / piece.family.wide.mr);
      const double slots =
          Counts::step_slots(height, vectors, vectors * piece.straddling(piece.plan.product.b));
      const double panel = piece.steps() * (slots + interleaving) / piece.rates.axpy +
                           passes * (kRevisitCycles * height * vectors + kTileCycles / 2);
      return piece.panels() * panel + passes * 2 * kCallCycles;
    };
    const double zeroing = piece.accumulator_vectors() + rows * kCallCycles;
    const double b_bytes = 1.0 * columns * depth * piece.family.element_bytes;
    return {.multiplying = piece.over_strips(strip_cycles),
            .copying = kBlockCycles * piece.blocks() + piece.packing_a() + zeroing +
                       piece.merging() + piece.ragged_edges(true, false),
            .streamed = piece.reading_b() + (piece.strips() - 1) * piece.rereading(b_bytes, passes),
            .awaited = piece.reading_a() + piece.writing_c()};
  }

  std::unique_ptr<Loop> make_loop(const Plan& plan) const override {
    return std::make_unique<AxpyLoop>(plan);
  }
};

}  // namespace

const Route& axpy_route() {
  static const AxpyRoute route;
  return route;
}

}  // namespace kb::gemm
