#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kb {

struct Machine {
  std::string cpu_name;
  std::string system;       // Kernel release and architecture.
  std::string fingerprint;  // Short; tells machines apart, and survives reboots.
  std::vector<int> cpus;    // Those this process may use, one per physical core first.
  int cores = 1;            // How many of them a CPU quota leaves.
  int64_t l1_bytes = 0;     // Data cache of one core.
  int64_t l2_bytes = 0;
  int64_t last_level_bytes = 0;              // All last-level caches of `cpus` together.
  std::vector<int64_t> last_level_of_first;  // Those of the first 1, 2, ... of `cpus`.
  int64_t memory_bytes = 0;
};

const Machine& this_machine();

// What can be allocated now without swapping or passing a cgroup or address-space limit.
int64_t available_memory();

// These take round trips between two cores, in any one unit.
// Whether the cores lie further apart than chance would explain, as a hypervisor has moved them.
inline bool is_further_apart(double latency, double usual_latency) {
  return latency > 2 * usual_latency;
}
// The same in either direction. False if either is unknown, which is 0.
bool placements_differ(double first_latency, double second_latency);

}  // namespace kb
