#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "support/files.h"

namespace kb {

// The CPUs that a measurement with `threads` threads runs on.
std::span<const int> cpus_for(int threads);

// Lets the calling thread, and those that it starts, run on `cpus` alone.
void confine_to(std::span<const int> cpus);

// Gives the threads that a library has left running one CPU each, whatever its threading runtime.
void pin_threads(std::span<const int> cpus);

// Calls work(part, parts) for every part, side by side where `bytes` make that worthwhile. Not on
// OpenMP, whose idle threads would then spin beside those of a library that has its own.
void share_work(std::span<const int> cpus, int64_t bytes,
                const std::function<void(int64_t part, int64_t parts)>& work);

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
