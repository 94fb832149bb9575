#pragma once

#include <cstdint>
#include <vector>

namespace kb {

// A batch of timed calls, and what the machine did meanwhile. What was not probed is 0.
struct Sample {
  double seconds = 0;     // For one call.
  double lost_share = 0;  // Of the sample: a thread had no CPU, or the process was paused.
  int64_t calls = 1;
  // From the probes before and after it.
  int threads = 0;           // That ran them.
  double issue_width = 0;    // Instructions a cycle: the least that any thread saw.
  double cycle_seconds = 0;  // The mean.
  double core_latency = 0;   // A cache line's round trip between the first two threads.
  int64_t turn = 0;          // The supervisor numbers them.
};

// The samples of one contestant, with one list for each process.
using Rounds = std::vector<std::vector<Sample>>;

}  // namespace kb
