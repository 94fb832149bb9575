#include "machine/cpus.h"

#include <sched.h>

#include <algorithm>

#include "machine/machine.h"
#include "support/parallel.h"

namespace kb {

std::span<const int> cpus_for(int threads) {
  const std::span<const int> cpus = this_machine().cpus;
  return cpus.first(std::min<size_t>(threads, cpus.size()));
}

void confine_to(std::span<const int> cpus, int thread) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  sched_setaffinity(thread, sizeof set, &set);
}

void share_work(std::span<const int> cpus, int64_t bytes,
                const std::function<void(int64_t, int64_t)>& work) {
  constexpr int64_t kBytesPerThread = 2 << 20;
  const int64_t parts = std::min(std::ssize(cpus), bytes / kBytesPerThread);
  if (parts <= 1) return work(0, 1);
  for_each_in_parallel(parts, parts, [&](int64_t part) {
    confine_to(cpus.subspan(part, 1));
    work(part, parts);
  });
}

}  // namespace kb
