#include "session/schedule.h"

#include <numeric>

#include "support/process.h"

namespace kb {

Schedule::Schedule(std::vector<double> expected_seconds)
    : expected_seconds_(std::move(expected_seconds)),
      start_(monotonic_seconds()),
      total_(std::accumulate(expected_seconds_.begin(), expected_seconds_.end(), 0.0)) {}

double Schedule::pace() const {
  constexpr double kPriorSeconds = 2;  // So that one odd step does not set the pace.
  return (monotonic_seconds() - start_ + kPriorSeconds) / (done_ + kPriorSeconds);
}

}  // namespace kb
