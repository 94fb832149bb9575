#include "backends/native/peaks.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "backends/native/chooser.h"
#include "backends/native/rates_file.h"
#include "machine/machine.h"
#include "runtime/buffer.h"
#include "runtime/team.h"
#include "support/process.h"

namespace kb::native {
namespace {

using namespace gemm;

constexpr double kPeakSeconds = 0.4;

// Runs `work`, which returns an amount, on each thread at once. Gives the total per second.
double rate_together(int threads, const std::function<double(int)>& work) {
  struct alignas(kCacheLine) Timed {
    double start = HUGE_VAL;
    double end = 0;
    double amount = 0;
  };
  std::vector<Timed> each(threads);
  run_on_team(threads, [&](int thread, int /*team*/) {
    team_barrier();
    each[thread].start = monotonic_seconds();
    each[thread].amount = work(thread);
    each[thread].end = monotonic_seconds();
  });
  Timed all;
  for (const auto& [start, end, amount] : each) {
    all = {std::min(all.start, start), std::max(all.end, end), all.amount + amount};
  }
  return all.amount / (all.end - all.start);
}

// Well inside each cache, at its size, and on the slope down to main memory.
std::vector<int64_t> footprints(int threads) {
  const CostModel caches = default_cost_model(threads);
  const int64_t last = caches.last_level_bytes;
  const int64_t own = threads * caches.l2_bytes;
  const int64_t most =
      std::min(std::clamp<int64_t>(8 * last, 64 << 20, 2LL << 30), available_memory() / 4);
  std::vector<int64_t> sizes;
  for (const int64_t size : {threads * caches.l1_bytes / 2, 2 * threads * caches.l1_bytes, own / 2,
                             own, 2 * own, last / 2, last, 2 * last, most}) {
    const int64_t whole = round_up(size, int64_t{4096} * threads);
    if (size <= most && (sizes.empty() || whole > sizes.back())) sizes.push_back(whole);
  }
  return sizes;
}

double multiply_rate(const Family& family, int threads) {
  return rate_together(
      threads, [&](int) { return 2.0 * family.spin(4000) * family.lanes * family.word_depth; });
}

double read_rate(const KernelTable& table, const char* memory, int64_t bytes, int threads,
                 bool prefetch) {
  const int64_t share = bytes / threads;
  const int64_t passes = divide_up(8 << 20, share);
  return rate_together(threads, [&](int thread) {
    for (int64_t pass = 0; pass < passes; ++pass) {
      table.read(memory + thread * share, share, prefetch);
    }
    return 1.0 * passes * share;
  });
}

}  // namespace

Peaks measure_peaks(const std::vector<Kernels>& kernels, int threads) {
  Peaks peaks;
  for (const int64_t bytes : footprints(threads)) peaks.bandwidths.push_back({bytes, 0});
  const int64_t largest = peaks.bandwidths.back().footprint_bytes;
  const Buffer memory = Buffer::touched(largest);
  const KernelTable& reader = *widest_kernels(kernels, Dtype::f32).table;
  std::map<const Family*, double> multiplying;
  for (const Dtype dtype : kOperandDtypes) multiplying[widest_kernels(kernels, dtype).family] = 0;

  const double start = monotonic_seconds();
  for (int round = 0; round < 2 || monotonic_seconds() - start < kPeakSeconds; ++round) {
    for (auto& [bytes, best] : peaks.bandwidths) {
      // The first passes bring the data into whichever cache can hold it.
      for (int pass = 0; pass < (bytes == largest ? 1 : 3); ++pass) {
        best =
            std::max(best, read_rate(reader, memory.data<char>(), bytes, threads, round % 2 == 1));
      }
      for (auto& [family, peak] : multiplying) {
        peak = std::max(peak, multiply_rate(*family, threads));
      }
    }
  }
  for (const Dtype dtype : kOperandDtypes) {
    peaks.operations_per_second[dtype] = multiplying.at(widest_kernels(kernels, dtype).family);
  }
  return peaks;
}

}  // namespace kb::native
