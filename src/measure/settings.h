#pragma once

#include <cstdint>
#include <optional>

#include "backends/backend.h"

namespace kb {

struct MeasureSettings {
  BackendSetup setup;  // Without keys: each backend adds its own.
  int64_t seed = 1;
  std::optional<int64_t> iterations;
  std::optional<double> timeout_seconds;
  // Percent. A backend that may be this much slower than the first is measured until it is clear.
  std::optional<double> fail_if_slower;
};

}  // namespace kb
