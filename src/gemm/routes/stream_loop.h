#pragma once

#include "gemm/routes/loop.h"
#include "gemm/routes/panel_stream.h"
#include "gemm/routes/strips.h"
#include "runtime/buffer.h"

namespace kb::gemm {

// Goes through a PanelStream from end to end. For each block of a panel's K, it takes all strips of
// A past it, and meanwhile they prefetch the next block, each its part.
class StreamLoop final : public Loop {
 public:
  explicit StreamLoop(const Plan& plan);

  void begin_call(const Matrices& matrices) override;
  void run(const Task& task, const Task* next) override;

 private:
  // A task's rows, divided as equally as can be.
  struct Strips {
    int64_t rows;
    int64_t count;
    EqualStrips runs[2];
    int64_t steps;  // That they take at a time.
    int64_t prefetch_step;
  };

  Strips strips_of(int64_t rows) const;
  const char* first_panel(const Task& task, int64_t product) const;
  void locate_a(const Block& a);
  void multiply_panel(const char* panel, const Place& in_c, int64_t columns);
  void aim_prefetches();
  void multiply_block(int64_t step, StripRows<const char*> addend, bool is_last, const Place& in_c,
                      int64_t columns);

  const PanelStream stream_;
  const TileKernel& kernel_;
  const bool finishes_c_;
  const uint32_t offset_;
  Buffer memory_;
  Rows packed_a_;
  Rows accumulators_;  // Of one panel.

  // Of the task in hand.
  const char* source_of_a_ = nullptr;
  StripRows<const char*> a_;
  Strips strips_;
  const char* end_of_stream_;
  const char* next_stream_;  // Or null.
  TileCall call_;
};

}  // namespace kb::gemm
