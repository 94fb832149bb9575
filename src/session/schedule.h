#pragma once

#include <cstddef>
#include <vector>

namespace kb {

// The steps of a session, and how long they should take at the pace so far.
class Schedule {
 public:
  explicit Schedule(std::vector<double> expected_seconds);

  size_t steps() const { return expected_seconds_.size(); }
  size_t steps_passed() const { return step_; }
  double share_done() const { return done_ / total_; }
  double seconds_left() const { return (total_ - done_) * pace(); }
  double next_step_seconds() const { return expected_seconds_[step_] * pace(); }

  void end_step() { done_ += expected_seconds_[step_++]; }
  void skip_step() { total_ -= expected_seconds_[step_++]; }

 private:
  double pace() const;

  std::vector<double> expected_seconds_;
  double start_;
  double total_;
  double done_ = 0;
  size_t step_ = 0;
};

}  // namespace kb
