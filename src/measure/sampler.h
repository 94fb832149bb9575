#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>

namespace kb {

// A call of so many seconds fills the caches and wakes its threads in a negligible part of them.
inline constexpr double kNeedsNoWarmUp = 0.05;

// How hard to try on one problem.
struct Effort {
  int least_rounds;  // Of fresh processes, if there is to be more than one.
  int most_rounds;
  double usual_seconds;  // For each backend: the time to spend on an interval that is not settled,
  double most_seconds;   // and the time beyond which one process must do.
  std::optional<int64_t> samples;  // Exactly so many, whatever they take.
};

// Decides how many rounds of fresh processes a problem gets, and how many turns each round.
// It sees only numbers.
class Sampler {
 public:
  using Clock = std::function<double()>;

  Sampler(const Effort& effort, int backends, Clock clock);

  // The calls of one turn: the quickest backend's, the slowest's, and all of them together.
  struct Calls {
    double shortest_seconds;
    double slowest_seconds;
    double total_seconds;
  };

  void begin_round();
  void record_first_calls(Calls calls);
  bool wants_turn() const;
  double sample_seconds() const;
  void record_turn(Calls calls, bool disturbed);
  // Long calls need no warm-up, so the checked ones can serve as samples too.
  bool last_calls_count() const;
  bool first_calls_count(Calls last) const;
  void end_round();
  bool wants_round(bool settled) const;

 private:
  void observe(Calls calls);
  int64_t planned_samples() const;

  Effort effort_;
  Clock clock_;
  double start_;
  double round_start_ = 0;
  double setup_seconds_ = 0;
  double round_seconds_ = 0;
  Calls first_{};
  Calls quickest_{0, 0, HUGE_VAL};
  bool one_process_ = false;
  int rounds_ = 0;
  int clean_rounds_ = 0;
  int64_t turns_ = 0;
  int64_t clean_turns_ = 0;
  int64_t samples_ = 0;
};

}  // namespace kb
