#pragma once

#include <optional>
#include <vector>

#include "measure/protocol.h"
#include "support/estimate.h"

namespace kb {

// The samples of one backend: one list for each process, with one sample for each turn.
using Rounds = std::vector<std::vector<Sample>>;

// A sample that lost more than this share of its time to another process is disturbed.
inline constexpr double kDisturbedShare = 0.02;

// Without the disturbed samples or, where that leaves too few, without the most disturbed.
Rounds least_disturbed(const Rounds& rounds);

// The median of the control's samples that have one.
std::optional<double> usual_core_latency(const Rounds& control);
// Marks as disturbed the turns in which the cores lay nearer or further apart than usual.
Rounds at_usual_placement(Rounds rounds, const Rounds& control);

// The median of each process, and then their geometric mean, whose spread gives the error.
Estimate estimate_time(const Rounds& rounds);
// Cancels what the machine did to both. A round is short, and interrupts only ever add time, so
// its ratio is that of the best samples. A lone process has long turns, each with its own ratio.
Estimate estimate_ratio(const Rounds& numerator, const Rounds& denominator);

}  // namespace kb
