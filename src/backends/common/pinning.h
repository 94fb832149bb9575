#pragma once

#include <sched.h>

#include <span>
#include <vector>

// OpenMP pins a worker's main thread to the first of its CPUs. A thread or a program started from
// there inherits that one CPU, so code that brings its own threads needs the pin lifted.
namespace kb {

// The CPUs that this worker may use, in the order of its OpenMP threads.
const std::vector<int>& worker_cpus();
cpu_set_t cpu_set_of(std::span<const int> cpus);

void unpin_main_thread();
void pin_main_thread();  // Back to where OpenMP had put it.

}  // namespace kb
