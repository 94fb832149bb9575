#include "measure/placement.h"

#include <algorithm>
#include <array>

#include "machine/cpus.h"
#include "machine/machine.h"
#include "measure/probes.h"
#include "support/process.h"

namespace kb {

double draw_cores_together(int threads, double wanted_latency, double seconds) {
  constexpr double kSleepSeconds = 0.4e-3;  // Longer than a host polls before it lets a core sleep.
  const std::span<const int> cpus = cpus_for(threads);
  if (cpus.size() < 2) return 0;
  const double end = monotonic_seconds() + seconds;
  confine_to(cpus.first(1));
  Probes probes({}, cpus.subspan(1, 1));
  std::array<double, 3> latencies{};
  do {
    for (double& latency : latencies) {
      for (const double wake = monotonic_seconds() + kSleepSeconds; monotonic_seconds() < wake;) {
      }
      latency = probes.read().core_latency;
    }
    std::ranges::sort(latencies);
  } while (is_further_apart(latencies[1], wanted_latency) && monotonic_seconds() < end);
  confine_to(this_machine().cpus);
  return latencies[1];
}

}  // namespace kb
