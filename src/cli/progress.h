#pragma once

#include <string>
#include <vector>

namespace kb {

// Shows how far a run is: one bar that redraws itself on a terminal, and plain lines elsewhere.
class Progress {
 public:
  // The expected seconds of each step weigh the bar and give the time left.
  Progress(std::vector<double> expected_seconds, bool visible);
  ~Progress();

  void begin_step(const std::string& name);
  // A failure's line stays on the terminal, above the bar.
  void end_step(const std::string& line, bool failed);
  void skip_step() { total_ -= expected_seconds_[step_++]; }

  // The expected seconds of the next step, corrected by the pace so far.
  double next_step_seconds() const { return expected_seconds_[step_] * pace(); }

 private:
  double pace() const;
  void erase_bar() const;

  std::vector<double> expected_seconds_;
  bool visible_;
  bool on_terminal_;
  double start_;
  double total_;
  double done_ = 0;
  size_t step_ = 0;
};

}  // namespace kb
