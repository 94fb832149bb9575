#pragma once

namespace kb {

// The seconds that a cache line takes from the first of `threads` OpenMP threads to the last and
// back; 0 if unknown. A hypervisor may move a guest's cores apart at any moment, and this is the
// only sign of it.
double core_latency_seconds(int threads);

}  // namespace kb
