#pragma once

#include <atomic>
#include <span>
#include <thread>
#include <vector>

#include "measure/threads.h"

namespace kb {

// Sees time taken from this process and its descendants: by other processes, by the hypervisor,
// and by a pause of the process tree or of the whole machine.
class LostTimeWatch {
 public:
  struct Loss {
    double seconds = 0;
    double paused_seconds = 0;  // The part in which nothing ran, so that it can be taken off.
  };

  explicit LostTimeWatch(std::span<const int> cpus);

  pid_t own_thread() const { return watchdog_thread_; }
  void watch(const std::vector<Path>& threads);  // In place of the calling thread alone.

  // The hypervisor's share is counted in ticks of 10 ms, and so is only worth it for a long
  // stretch.
  void begin(bool count_steal);
  Loss end();

 private:
  void keep_watch(const std::stop_token& stop);
  double longest_steal();  // Of one CPU, since the last call.
  double seconds_in_gaps(double now) const;

  std::span<const int> cpus_;
  std::vector<ThreadTimes> threads_;
  std::vector<double> stolen_seconds_;
  bool counts_steal_ = false;
  std::atomic<double> start_ = 0;
  std::atomic<double> last_tick_;
  std::atomic<double> gap_seconds_ = 0;  // Since `start_`.
  std::atomic<pid_t> watchdog_thread_ = 0;
  std::jthread watchdog_;
};

}  // namespace kb
