#pragma once

#include "gemm/engine/task_runner.h"

namespace kb::native {

// Takes the strips of a block of A past one block of B, and merges the finished sums.
class TaskRunner::StripPass {
 public:
  StripPass(TaskRunner& runner, const Visit& visit, const Block& b, const char* packed_b,
            const Block& next_b);
  void run();

 private:
  // Panels of one width.
  struct Panels {
    int64_t first;
    int64_t count;
    int64_t vectors;
    int64_t last_lanes;
    const char* data;
    int64_t step;
  };

  void locate_a(int64_t step_depth, int64_t all_steps);
  void locate_b(const Block& b, const char* packed_b, int64_t all_steps);
  void locate_c();
  void plan_prefetches(const Block& next_b);
  void multiply_spaced(int64_t first, int64_t strips, int64_t spacing);
  void multiply_adjacent(int64_t first, int64_t rows);
  // `rows` counts in rows of the block.
  void multiply(StripRows<int64_t> rows, int64_t height, int64_t strips, StripRows<char*> sums);
  // Where the sums of `row` go; `slot` serves if they are merged before the next group's.
  char* sums_of(int64_t row, int64_t slot) const;
  void merge(int64_t row, int64_t slot, int64_t rows);

  TaskRunner& runner_;
  const Family& family_;
  const Visit& visit_;
  const bool to_c_;
  const bool stages_strips_;
  Block a_;  // Its stride is that between rows, whichever way they lie.
  Panels whole_;
  Panels rest_;
  Rows c_;
  const char* bias_;
  int64_t row_bytes_;        // Of `a_`,
  int64_t step_bytes_;       // and of a step as the kernels read it.
  int64_t panel_ahead_ = 0;  // How far prefetching moves during one panel.
  bool follows_closely_ = false;
  Strips strips_;
};

}  // namespace kb::native
