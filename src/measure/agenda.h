#pragma once

#include <deque>
#include <functional>

#include "measure/trial.h"

namespace kb {

// The trials of a run. Several are under way at a time, and are visited round-robin. They
// end in the order in which they began.
class Agenda {
 public:
  using OnEnd = std::function<void(const std::vector<Measurement>&)>;

  // After `deadline`, on the workers' clock, no trial gets more than its usual samples.
  Agenda(const Trial::Context& context, double deadline);

  void measure(const Problem& problem, OnEnd on_end);
  void finish();
  // After an interruption: ends the trials that need nothing more, and drops the rest.
  void salvage();

 private:
  struct Item {
    Trial trial;
    OnEnd on_end;
    double begun;
  };

  bool has_wait_budget() const;
  bool may_wait() const;
  void await_usual_placement();
  bool is_due(const Trial& trial) const;
  void visit(Trial& trial);
  void visit_those_due();
  void end_front();

  const Trial::Context& context_;
  double deadline_;
  std::deque<Item> items_;
  double start_;
  bool is_finishing_ = false;
  double sampled_seconds_ = 0;         // On the usual visits to short calls.
  double waited_seconds_ = 0;          // For quiet samples and the usual placement.
  double waited_in_vain_seconds_ = 0;  // The part since a trial last found quiet samples.
};

}  // namespace kb
