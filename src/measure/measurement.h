#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/spec.h"
#include "measure/placement.h"
#include "measure/rounds.h"
#include "measure/settings.h"
#include "measure/slowdown.h"

namespace kb {

// One problem on one backend. The figures are there only if the outcome is ok.
struct Measurement {
  Reply outcome;
  Estimate seconds;
  double mean_seconds = 0;
  double min_seconds = 0;
  int64_t samples = 0;
  int64_t processes = 0;
  double checking_seconds = 0;
  int64_t disturbed_samples = 0;    // Taken, though not all of them kept.
  std::optional<Estimate> speedup;  // Over the first backend.
  GateVerdict slowdown = GateVerdict::none;
  std::string control;
  std::optional<Estimate> control_ratio;
  std::optional<double> core_latency_seconds;
};

// One measurement for each backend. `comparisons` is the number in the whole run, for which the
// verdict on a slowdown is corrected.
std::vector<Measurement> measure_problem(const Problem& problem,
                                         std::span<const BackendSpec> backends,
                                         const MeasureSettings& settings, int64_t comparisons,
                                         Placement& placement);

// How long that should take, if one call of each backend takes `call_seconds`.
double expected_seconds(const Problem& problem, double call_seconds, int backends,
                        const MeasureSettings& settings);

}  // namespace kb
