#pragma once

#include <functional>
#include <vector>

#include "support/files.h"

namespace kb {

// A hypervisor moves a guest's cores apart for seconds at a time, which costs some threaded
// libraries 15% and more. This remembers how far apart they usually are, from run to run, so that
// measuring can wait until they are back.
class Placement {
 public:
  // Reads what earlier runs saw from `file`, and saves it there again at the end.
  explicit Placement(Path file);
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement();

  static Path file_for(int threads);

  double usual_latency() const;  // 0 if unknown.
  // Rests, which lets the host move the cores, until `latency` is as usual or patience runs out.
  // Returns its last value.
  double wait_until_usual(const std::function<double()>& latency);
  // What waiting multiplies a run's time by, as far as can be told: midway between none and the
  // most.
  double expected_stretch() const;
  double waited_seconds() const { return waited_seconds_; }

 private:
  Path file_;
  std::vector<double> seen_;
  double start_;
  double waited_seconds_ = 0;
};

}  // namespace kb
