#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "measure/lost_time.h"
#include "measure/probes.h"
#include "measure/sample.h"

namespace kb {

// Takes the samples of one worker.
class Timer {
 public:
  using Run = std::function<double(int64_t calls)>;  // Returns their seconds.

  // `run` works on `threads` threads of this machine; on none if a device has its own clock.
  Timer(Run run, int threads);

  // Pins the threads that the calls so far have started, and probes on them from now on.
  void settle_threads();
  Sample time_one_call();
  // A warm-up, then samples of about `sample_seconds` each until `turn_seconds` have passed.
  std::vector<Sample> take_turn(double sample_seconds, double turn_seconds);

 private:
  Probes::Reading read_probes() { return probes_ ? probes_->read() : Probes::Reading(); }
  Sample time_calls(int64_t calls, Probes::Reading& reading);
  double run(int64_t calls);
  int64_t calls_for(double seconds) const;
  void warm_up();

  Run run_;
  std::span<const int> cpus_;
  bool shares_cpus_;  // It has more threads than CPUs, so waiting for one is no disturbance.
  std::optional<LostTimeWatch> watch_;
  std::optional<Probes> probes_;
  double call_seconds_ = 0;
  bool has_fixed_pair_ = false;  // Of CPUs, between which the probes time a round trip.
  bool is_warm_ = false;
  bool used_other_threads_ =
      false;  // In a call, threads other than the calling one did much of the work.
};

}  // namespace kb
