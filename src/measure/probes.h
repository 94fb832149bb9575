#pragma once

#include <sys/types.h>

#include <span>
#include <thread>
#include <vector>

namespace kb {

// Ten microseconds of work that show the state of the cores, which a guest cannot look up. A chain
// of dependent instructions gives the clock. A run of no-operations then gives the issue width,
// which drops while the core's other hardware thread is busy.
//
// A library's threads run the probes from a signal. There is at most one of these in a process.
class Probes {
 public:
  struct Reading {
    int threads = 0;
    double issue_width = 0;  // The least.
    double cycle_seconds = 0;
    double core_latency = 0;  // Seconds; 0 on one thread.
    // Since the last reading: the longest that a thread was neither running nor asleep. Infinite if
    // one has no CPU even now.
    double lost_seconds = 0;
  };

  // Probes on the calling thread and on `helpers`, which must accept signals. Threads of our own
  // probe on `other_cpus`, where threads that we cannot signal do the work.
  Probes(std::span<const pid_t> helpers, std::span<const int> other_cpus);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  static bool can_reach(pid_t thread);

  Reading read();

 private:
  std::vector<std::jthread> own_threads_;
};

}  // namespace kb
