#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "measure/contest.h"
#include "measure/control.h"
#include "support/verdict.h"

namespace kb {

// One problem on one backend. The numbers are there only if the outcome is ok, and describe the
// kept samples.
struct Measurement {
  Reply outcome;
  Estimate seconds;
  double mean_seconds = 0;
  double min_seconds = 0;
  double tail_seconds = 0;
  int64_t samples = 0;
  int64_t quiet_samples = 0;
  int64_t processes = 0;
  std::array<int64_t, 4> taken{};  // All samples, by Disturbance.
  double checking_seconds = 0;
  std::optional<double> issue_width;
  std::optional<double> core_latency_seconds;

  std::optional<Estimate> speedup;  // Over the first backend.
  std::optional<Verdict> verdict;
  std::string control;
  std::optional<Estimate> control_ratio;
  std::optional<Estimate> cycles;  // Only of quiet samples of short calls.
};

// One for each backend, without verdicts. `control` is that of the contest, if it has one.
std::vector<Measurement> summarise(const Contest& contest, const KeptSamples& kept,
                                   const std::optional<Control>& control,
                                   const QuietStandard& standard);

}  // namespace kb
