#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "problems/problem.h"
#include "support/status.h"
#include "support/verdict.h"

namespace kb {

// One line of a result file. What is unknown is empty. The name, arithmetic intensity, tflops,
// gb_per_second and ok columns follow from these fields.
struct ResultRow {
  int64_t index = 0;
  Entry entry;
  // iree-kernel-benchmark's name for a kernel that learns a size only when it is called.
  std::string dynamic_name;
  std::string code_hash;  // The vmfb_hash column.
  std::string target;
  std::string backend;  // The label.
  std::string kernel;
  std::optional<int64_t> threads;
  std::string cache;                  // The name of a Cache.
  std::optional<int64_t> pool_bytes;  // All copies of the operands, unless the cache is hot.
  std::string host;
  Status status = Status::ok;
  std::string note;

  std::optional<double> mean_microseconds;
  std::optional<double> median_microseconds;
  std::optional<double> min_microseconds;
  std::optional<double> tail_microseconds;
  std::optional<int64_t> samples;
  std::optional<int64_t> quiet_samples;     // Of those.
  std::optional<double> disturbed_percent;  // Of all that were taken.
  std::optional<int64_t> processes;
  // Half-width of the median's 95% interval: Student's t over `processes`, or a conservative
  // floor where there was only one.
  std::optional<double> noise_percent;
  std::optional<double> roofline_percent;
  std::optional<double> rms_error;

  std::optional<double> speedup;
  std::optional<double> speedup_low;
  std::optional<double> speedup_high;
  std::optional<Verdict> verdict;

  // The time in cycles, for short calls whose samples were quiet.
  std::optional<double> cycles;
  std::optional<double> cycles_noise_percent;

  // A fixed workload took turns with this row, so that the machine's drift can be cancelled.
  std::string control;                          // Ratios are comparable only where this is equal.
  std::optional<double> control_ratio;          // This row's time over the control's.
  std::optional<double> control_noise_percent;  // Like noise_percent, for that ratio.

  std::optional<double> issue_width;  // Beside the kept samples. A busy sibling lowers it.
  // A cache line's round trip between the row's threads. A hypervisor changes it by moving them.
  std::optional<double> core_latency_nanoseconds;

  std::string name() const { return dynamic_name.empty() ? entry.problem.name() : dynamic_name; }
  // The row's one time: its median or, in a file that has none, its mean.
  std::optional<double> microseconds() const {
    if (status != Status::ok) return std::nullopt;
    return median_microseconds > 0 ? median_microseconds : mean_microseconds;
  }
  std::optional<Estimate> speedup_estimate() const {
    if (!speedup) return std::nullopt;
    const double width = speedup_high.value_or(*speedup) / speedup_low.value_or(*speedup);
    return Estimate::of(*speedup, 100 * (std::sqrt(width) - 1), processes);
  }
};

}  // namespace kb
