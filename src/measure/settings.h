#pragma once

#include <cstdint>
#include <optional>

#include "backends/backend.h"
#include "support/verdict.h"

namespace kb {

struct MeasureSettings {
  BackendSetup setup;  // Without keys: each backend adds its own.
  int64_t seed = 1;
  std::optional<int64_t> iterations;
  std::optional<double> timeout_seconds;
  double threshold_percent = kDefaultThresholdPercent;  // Of the verdicts on paired rows.
  bool is_gate = false;  // A backend that may be slower than that is measured until it is clear.
};

}  // namespace kb
