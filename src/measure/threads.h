#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "machine/cpus.h"
#include "support/files.h"

namespace kb {

// Gives the threads that a library has left running one CPU each, whatever its threading runtime.
void pin_threads(std::span<const int> cpus);

// Sees other processes take the CPU from this one's threads.
class PreemptionWatch {
 public:
  PreemptionWatch();  // Watches the threads that exist now.
  // The longest that a thread has waited for its CPU since the last call, or since its start.
  double seconds_lost();

 private:
  struct Watched {
    Descriptor statistics;
    int64_t waited_nanoseconds = 0;
  };
  std::vector<Watched> threads_;
  int64_t preemptions_ = 0;
};

}  // namespace kb
