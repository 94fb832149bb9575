#pragma once

#include <cstdint>

#include "support/estimate.h"

namespace kb {

enum class GateVerdict { none, unresolved, confirmed };

// Judges speed-ups against the slowdown that the user allows.
class SlowdownGate {
 public:
  SlowdownGate(double percent, int64_t comparisons)
      : least_speedup_(1 / (1 + percent / 100)),
        tail_(kFalseAlarmsPerRun / kLooks / static_cast<double>(comparisons)) {}

  // Worth measuring again: probably too slow, or possibly much too slow.
  bool suspects(const Estimate& speedup) const {
    return speedup.figure() < least_speedup_ || speedup.low() < least_speedup_ / 1.01;
  }
  bool is_settled(const Estimate& speedup) const { return confirms(speedup) || !suspects(speedup); }
  GateVerdict verdict(const Estimate& speedup) const {
    if (confirms(speedup)) return GateVerdict::confirmed;
    return suspects(speedup) ? GateVerdict::unresolved : GateVerdict::none;
  }

 private:
  static constexpr double kFalseAlarmsPerRun = 0.025;
  // Looking after every round gives chance about so many independent tries.
  static constexpr double kLooks = 5;

  bool confirms(const Estimate& speedup) const { return speedup.high(tail_) < least_speedup_; }

  double least_speedup_;
  double tail_;
};

}  // namespace kb
