#pragma once

#include <span>
#include <vector>

#include "measure/quiet.h"
#include "measure/slow_turns.h"
#include "support/estimate.h"

namespace kb {

inline constexpr int64_t kQuietSamplesPerRound = 3;

// The samples that count, of contestants that took turns. A round is kept for all of them or for
// none, so that the ratio of their times is also a paired one.
struct KeptSamples {
  std::vector<Rounds> rounds;         // By contestant.
  std::vector<SlowTurns> slow_turns;  // Likewise.
  int64_t clean_rounds = 0;           // Those that met the choice in full, with no fallback.
  double width_lost = 0;  // The logarithm of how much slower the probes were than on quiet cores.
  double time_lost = 0;   // The same for lost time.

  bool is_quiet() const { return width_lost == 0 && time_lost == 0; }
};

struct SampleChoice {
  enum class Keep {
    quiet,          // Failing that, uninterrupted.
    uninterrupted,  // Those that lost no time; failing that, the least.
    everything,     // As the user asked for a fixed count.
  };
  Keep keep = Keep::quiet;
  bool has_control = false;    // As the last contestant.
  bool follows_clock = false;  // The problem is compute-bound.
  bool any_placement = false;  // Otherwise the usual one is sought, as other runs have it.
};
KeptSamples keep_samples(std::span<const Rounds> contestants, const QuietStandard& standard,
                         const SampleChoice& choice);

std::vector<Sample> all_samples(const Rounds& rounds);

// Each process gives its median, and the estimate is their trimmed geometric mean.
Estimate estimate_time(const Rounds& rounds);
// The ratio of those two estimates. Its error leaves out what the machine did to both in a round.
Estimate estimate_ratio(const Rounds& numerator, const Rounds& denominator);
// The time in cycles of the clock beside the control: a kernel that lowers the clock is slower.
Estimate estimate_cycles(const Rounds& rounds, Rounds control);

}  // namespace kb
