#pragma once

#include <omp.h>

#include <cstdint>

// The one thread team of all timed work. It is OpenMP's, as oneDNN, MKL and most kernels of users
// run on that too, and the idle threads of a second team would spin beside theirs.
namespace kb {

// Calls work(thread, team) on each thread and waits for all. The team may be smaller than asked
// for.
template <class Work>
void run_on_team(int threads, Work work) {
  if (threads == 1) return work(0, 1);
#pragma omp parallel num_threads(threads) firstprivate(work)
  work(omp_get_thread_num(), omp_get_num_threads());
}

// Calls work(item, thread) for each of `count` items, in equal runs of neighbours.
template <class Work>
void for_each_on_team(int threads, int64_t count, Work work) {
  run_on_team(threads, [=](int thread, int team) {
    for (int64_t item = count * thread / team; item < count * (thread + 1) / team; ++item) {
      work(item, thread);
    }
  });
}

// Waits for the rest of the team, inside run_on_team().
inline void team_barrier() {
#pragma omp barrier
}

}  // namespace kb
