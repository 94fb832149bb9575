#pragma once

#include <cstddef>
#include <vector>

namespace kb {

// The steps of a session, and how long they should take at the pace so far.
class Schedule {
 public:
  explicit Schedule(std::vector<double> expected_seconds);

  size_t steps() const { return expected_seconds_.size(); }
  size_t steps_begun() const { return begun_; }
  size_t steps_ended() const { return ended_; }
  double share_done() const { return done_ / total_; }
  double seconds_left() const { return (total_ - done_) * pace(); }
  double next_step_seconds() const { return expected_seconds_[begun_] * pace(); }

  // Several steps are under way at a time, and each counts as half done. Returns its number.
  size_t begin_step() {
    done_ += expected_seconds_[begun_] / 2;
    return begun_++;
  }
  void end_step(size_t step) { done_ += expected_seconds_[step] / 2, ++ended_; }
  void skip_step() { total_ -= expected_seconds_[begun_++], ++ended_; }

 private:
  double pace() const;

  std::vector<double> expected_seconds_;
  double start_;
  double total_;
  double done_ = 0;
  size_t begun_ = 0;
  size_t ended_ = 0;
};

}  // namespace kb
