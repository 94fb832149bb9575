#include "measure/slow_turns.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/estimate.h"
#include "support/statistics.h"

namespace kb {
namespace {

using TurnPlace = std::pair<size_t, int64_t>;  // The round, and the turn in it.
using CyclesByTurn = std::map<TurnPlace, std::vector<double>>;

// What is to be said if `fast_cycles` is the kernel's own speed, and the turns that are slow then.
std::pair<SlowTurns, std::set<TurnPlace>> split_at(const CyclesByTurn& turns, double fast_cycles) {
  constexpr double kFast = 1.04;
  constexpr double kSlow = 1.08;
  constexpr double kLeastPurity = 0.7;  // Interrupts slow some samples of a fast turn.
  std::set<TurnPlace> slow;
  std::set<size_t> fast_rounds;
  std::vector<double> slow_cycles;
  double fast_samples = 0;
  double their_neighbours = 0;  // All samples of the turns that have a fast one.
  size_t middling_turns = 0;
  bool has_recovered = false;
  for (const auto& [place, cycles] : turns) {
    const auto fast =
        std::ranges::count_if(cycles, [&](double one) { return one < kFast * fast_cycles; });
    if (fast > 0) {
      fast_samples += fast;
      their_neighbours += cycles.size();
      fast_rounds.insert(place.first);
      has_recovered |= !slow.empty() && slow.rbegin()->first == place.first;
    } else if (std::ranges::min(cycles) > kSlow * fast_cycles) {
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
  if (!has_recovered) return {{.are_suspected = true}, {}};
  const double slowdown = median(slow_cycles) / fast_cycles;
  if (fast_rounds.size() < kFewestProcesses) return {{true, 0, slowdown}, {}};
  return {{true, 1.0 * slow.size() / turns.size(), slowdown}, slow};
}

}  // namespace

SlowTurns drop_slow_turns(Rounds& rounds) {
  CyclesByTurn turns;
  for (size_t round = 0; round < rounds.size(); ++round) {
    for (const Sample& sample : rounds[round]) {
      if (sample.cycle_seconds == 0) continue;
      turns[{round, sample.turn}].push_back(sample.seconds / sample.cycle_seconds);
    }
  }
  std::vector<double> levels;
  for (const auto& [place, cycles] : turns) {
    if (cycles.size() > 1) levels.push_back(median(cycles));
  }
  std::ranges::sort(levels);

  // The very fastest turns may be lucky ones, and no speed that the kernel keeps.
  SlowTurns most_evident;
  for (size_t rank = 0; 4 * rank < levels.size(); rank = 2 * rank + 2) {
    const auto split = split_at(turns, levels[rank]);
    if (split.first.slowdown >= most_evident.slowdown && split.first.are_suspected) {
      most_evident = split.first;
    }
    if (split.second.empty()) continue;
    for (size_t round = 0; round < rounds.size(); ++round) {
      std::erase_if(rounds[round], [&](const Sample& sample) {
        return split.second.contains({round, sample.turn});
      });
    }
    return split.first;
  }
  return most_evident;
}

}  // namespace kb
