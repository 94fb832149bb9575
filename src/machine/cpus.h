#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace kb {

// The CPUs that a measurement with `threads` threads runs on.
std::span<const int> cpus_for(int threads);

// Lets a thread, and those that it starts, run on `cpus` alone. Thread 0 is the calling one.
void confine_to(std::span<const int> cpus, int thread = 0);

// For untimed work: calls work(part, parts) for every part, each on a CPU of its own where `bytes`
// make that worthwhile.
void share_work(std::span<const int> cpus, int64_t bytes,
                const std::function<void(int64_t part, int64_t parts)>& work);

}  // namespace kb
