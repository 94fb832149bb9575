#include "measure/slow_turns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "support/estimate.h"
#include "support/statistics.h"

namespace kb {

SlowTurns drop_slow_turns(Rounds& rounds) {
  constexpr double kFast = 1.04;  // Times the fastest turn.
  constexpr double kSlow = 1.08;
  constexpr double kLeastPurity = 0.7;       // Interrupts slow some samples of a fast turn.
  using Place = std::pair<size_t, int64_t>;  // The round, and the turn in it.
  std::map<Place, std::vector<double>> turns;
  for (size_t round = 0; round < rounds.size(); ++round) {
    for (const Sample& sample : rounds[round]) {
      if (sample.cycle_seconds == 0) continue;
      turns[{round, sample.turn}].push_back(sample.seconds / sample.cycle_seconds);
    }
  }
  double fastest = HUGE_VAL;
  for (const auto& [place, cycles] : turns) {
    if (cycles.size() > 1) fastest = std::min(fastest, median(cycles));
  }

  std::set<Place> slow;
  std::set<size_t> fast_rounds;
  std::vector<double> slow_cycles;
  double fast_samples = 0;
  double their_neighbours = 0;  // All samples of the turns that have a fast one.
  size_t middling_turns = 0;
  bool has_recovered = false;
  for (const auto& [place, cycles] : turns) {
    const auto fast =
        std::ranges::count_if(cycles, [&](double one) { return one < kFast * fastest; });
    if (fast > 0) {
      fast_samples += fast;
      their_neighbours += cycles.size();
      fast_rounds.insert(place.first);
      has_recovered |= !slow.empty() && slow.rbegin()->first == place.first;
    } else if (std::ranges::min(cycles) > kSlow * fastest) {
      slow.insert(place);
      slow_cycles.push_back(median(cycles));
    } else {
      ++middling_turns;
    }
  }
  // A few slow turns cannot move a median, and are left in sight.
  if (8 * slow.size() <= turns.size() || 4 * middling_turns > turns.size() ||
      fast_samples < kLeastPurity * their_neighbours) {
    return {};
  }
  if (!has_recovered) return {.are_suspected = true};
  const double slowdown = median(slow_cycles) / fastest;
  if (fast_rounds.size() < kFewestProcesses) return {true, 0, slowdown};
  for (size_t round = 0; round < rounds.size(); ++round) {
    std::erase_if(rounds[round], [&](const Sample& sample) {
      return slow.contains({round, sample.turn});
    });
  }
  return {true, 1.0 * slow.size() / turns.size(), slowdown};
}

}  // namespace kb
