#pragma once

#include <cmath>

#include "measure/sample.h"

namespace kb {

// Taking turns costs a kernel what the branch predictor had learnt. Short scalar loops then run a
// fifth slower, for a random number of milliseconds, until they are back at the speed that they
// keep when left alone. Such turns are an artefact of measuring.
struct SlowTurns {
  bool are_suspected = false;  // Some turn was much faster than others.
  double share_dropped = 0;
  double slowdown = 1;  // Their time over that of the rest, if there are two speeds for sure.

  // Of a time that may be either speed's.
  double error() const { return share_dropped > 0 ? 0 : std::log(slowdown) / 2; }
  // Takes on the two speeds that the same kernel showed elsewhere, unless it has shown its own.
  void inherit(const SlowTurns& elsewhere) {
    if (slowdown == 1 && elsewhere.slowdown > 1) *this = {true, 0, elsewhere.slowdown};
  }
};

// Drops those turns from quiet samples, but only on clear evidence: two sharp speeds, each of which
// lasts for whole turns, and a process that went from the slow one to the fast one. A kernel that
// has slow calls, slows as it runs, or differs between processes keeps all its samples.
SlowTurns drop_slow_turns(Rounds& rounds);

}  // namespace kb
