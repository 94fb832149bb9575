#pragma once

#include <vector>

#include "gemm/routes/block_loop.h"

namespace kb::gemm {

// Takes the strips of a block of A past one block of B, and merges the finished accumulators.
class MacroKernel final : public BlockLoop {
 public:
  // `finishes_c`: the tiles write C themselves.
  MacroKernel(const Plan& plan, const TileKernel& kernel, bool finishes_c);

  void begin_call(const Matrices& matrices) override;

 private:
  struct PackedBlock {
    char* data;
    const char* source;
  };

  // Panels of one width.
  struct Panels {
    int64_t first;
    int64_t count;
    int64_t vectors;
    int64_t last_lanes;
    const char* data;
    int64_t step;
  };

  // Where the first strip and panel prefetch, or null.
  struct Ahead {
    const char* in_a;
    const char* written;
  };

  void multiply(const Visit& visit, const Block& next_b) override;
  void locate_a(int64_t all_steps);
  void locate_b(const Block& b, const char* packed_b, int64_t all_steps);
  void plan_prefetches(int64_t all_steps, const Block& next_b);
  Ahead aim_prefetches(StripRows<const char*> a, StripRows<char*> c, StripRows<char*> accumulators);
  void multiply_rows();
  void multiply_spaced(int64_t first, int64_t strips, int64_t spacing);
  void multiply_adjacent(int64_t first, int64_t rows);
  // `rows` counts in rows of the block.
  void multiply_strips(StripRows<int64_t> rows, int64_t height, int64_t strips,
                       StripRows<char*> accumulators);
  // Where the accumulators of `row` go; `slot` serves if they are merged before the next run's.
  char* accumulators_of(int64_t row, int64_t slot) const;
  void merge_rows(int64_t row, int64_t slot, int64_t rows);

  const TileKernel& kernel_;
  const bool finishes_c_;
  const int64_t result_bytes_;
  const int64_t spaced_strips_;  // That are merged together, where their rows are far apart.
  std::vector<PackedBlock> packed_b_;

  // Of the block in hand.
  const Visit* visit_;
  bool to_c_;
  Block a_;  // Its stride is that between rows, whichever way they lie.
  Panels whole_;
  Panels rest_;
  Rows c_;
  const char* bias_;
  int64_t row_bytes_;        // Of `a_`,
  int64_t step_bytes_;       // and of a step as the kernels read it.
  int64_t panel_ahead_ = 0;  // How far prefetching moves during one panel.
  bool follows_closely_ = false;
  TileCall call_ = {};
};

}  // namespace kb::gemm
