#include "backends/common/pinning.h"

#include <omp.h>

namespace kb {
namespace {

std::vector<int> cpus_of_place(int place) {
  std::vector<int> cpus(omp_get_place_num_procs(place));
  omp_get_place_proc_ids(place, cpus.data());
  return cpus;
}

std::vector<int> find_worker_cpus() {
  std::vector<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    for (const int cpu : cpus_of_place(place)) cpus.push_back(cpu);
  }
  if (!cpus.empty()) return cpus;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void confine_to(std::span<const int> cpus) {
  const cpu_set_t set = cpu_set_of(cpus);
  sched_setaffinity(0, sizeof set, &set);
}

}  // namespace

const std::vector<int>& worker_cpus() {
  static const std::vector<int> cpus = find_worker_cpus();
  return cpus;
}

cpu_set_t cpu_set_of(std::span<const int> cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  return set;
}

void unpin_main_thread() { confine_to(worker_cpus()); }

void pin_main_thread() {
  if (omp_get_place_num() >= 0) confine_to(cpus_of_place(omp_get_place_num()));
}

}  // namespace kb
