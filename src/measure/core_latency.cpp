#include "measure/core_latency.h"

#include <omp.h>

#include <atomic>

#include "measure/threads.h"
#include "support/process.h"

namespace kb {

double core_latency_seconds(int threads) {
  constexpr int kTrips = 32;
  constexpr int kAttempts = 4;
  constexpr double kPatienceSeconds = 0.01;  // Another process may have one of the two CPUs.
  if (threads < 2 || std::ssize(cpus_for(threads)) < threads) return 0;

  alignas(128) std::atomic<int> ball = 0;
  const double deadline = monotonic_seconds() + kPatienceSeconds;
  const auto receives = [&ball, deadline](int stroke) {
    for (int spins = 1; ball.load(std::memory_order_acquire) != stroke; ++spins) {
      if (spins % 4096 == 0 && monotonic_seconds() > deadline) return false;
    }
    return true;
  };
  double quickest = 0;
#pragma omp parallel num_threads(threads)
  {
    const bool serves = omp_get_thread_num() == 0;
    const bool plays = serves || omp_get_thread_num() == threads - 1;
    double start = 0;
    for (int trip = 0; plays && trip <= kAttempts * kTrips; ++trip) {
      const int stroke = 2 * trip + (serves ? 0 : 1);
      if (!receives(stroke)) break;
      ball.store(stroke + 1, std::memory_order_release);
      if (!serves || trip % kTrips != 0) continue;
      const double now = monotonic_seconds();
      if (trip > 0 && (quickest == 0 || now - start < quickest)) quickest = now - start;
      start = now;
    }
  }
  return quickest / kTrips;
}

}  // namespace kb
