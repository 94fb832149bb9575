#pragma once

#include <sys/types.h>

#include <ctime>
#include <span>
#include <vector>

#include "machine/cpus.h"
#include "support/files.h"

namespace kb {

// The threads of this process, without the calling one.
std::vector<pid_t> other_threads();
// The folders in /proc of the threads of this process's children, and of theirs.
std::vector<Path> threads_of_descendants();
Path folder_of_thread(pid_t thread);

bool blocks_signal(pid_t thread, int signal);
double cpu_seconds(clockid_t clock);

// Gives the threads that a library has left running one CPU each, whatever its threading runtime.
// False if they are left to float.
bool pin_threads(std::span<const pid_t> helpers, std::span<const int> cpus);

// What the scheduler has counted for one thread.
class ThreadTimes {
 public:
  struct Counts {
    double running_seconds = 0;
    double waiting_seconds = 0;  // For a CPU.
    double timeslices = 0;
  };

  explicit ThreadTimes(const Path& folder);
  Counts since_last_read();  // The first time, since the thread began.

 private:
  Descriptor file_;
  Counts last_;
};

}  // namespace kb
