#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backends/backend.h"

namespace kb {

// A fixed workload that takes turns with a problem. It loads the machine as the problem does, so
// it speeds up and slows down with the machine, but never with the code under test.
struct Control {
  Control(const Problem& problem, int requested_threads, Cache cache);

  // Equal wherever times are comparable.
  std::string name() const;
  std::unique_ptr<Gemm> prepare() const;
  bool stays_in_l2() const;  // Beyond it, the caches are shared with neighbours.

  int threads;
  int64_t footprint_bytes;
  int multiplies;  // Of each value loaded.
  int passes;      // Over the footprint, in one call.
  // The standard error that a ratio to it has from one run to the next, and no one run can see.
  double unseen_drift;
};

}  // namespace kb
