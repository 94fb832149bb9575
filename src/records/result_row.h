#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "problems/problem.h"
#include "support/status.h"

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
  std::string cache;                  // "hot" or "cold"
  std::optional<int64_t> pool_bytes;  // All copies of the operands in a cold run.
  std::string host;
  Status status = Status::ok;
  std::string note;

  std::optional<double> mean_microseconds;
  std::optional<double> median_microseconds;
  std::optional<double> min_microseconds;
  std::optional<int64_t> samples;
  std::optional<int64_t> processes;
  // Half-width of the median's 95% interval: Student's t over `processes`, or a conservative
  // floor where there was only one.
  std::optional<double> noise_percent;
  std::optional<double> roofline_percent;
  std::optional<double> rms_error;

  std::optional<double> speedup;
  std::optional<double> speedup_low;
  std::optional<double> speedup_high;

  // A fixed workload took turns with this row, so that the machine's drift can be cancelled.
  std::string control;                          // Ratios are comparable only where this is equal.
  std::optional<double> control_ratio;          // This row's time over the control's.
  std::optional<double> control_noise_percent;  // Like noise_percent, for that ratio.

  // A cache line's round trip between the row's threads. A hypervisor changes it by moving them.
  std::optional<double> core_latency_nanoseconds;

  std::string name() const { return dynamic_name.empty() ? entry.problem.name() : dynamic_name; }
};

}  // namespace kb
