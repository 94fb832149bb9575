#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>

namespace kb {

inline constexpr double kWarmUpSeconds = 0.5e-3;
// A call of so many seconds fills the caches and wakes its threads in a negligible part of them.
inline constexpr double kNeedsNoWarmUp = 0.05;
// A longer call outlasts most quiet spells, so probes at its ends cannot vouch for it.
inline constexpr double kLongestQuietCall = 4e-3;

inline constexpr int kEnoughRounds = 6;  // For a reliable interval.

// How hard to try on one problem.
struct Effort {
  int least_rounds;  // Of fresh processes, if there is to be more than one.
  int most_rounds;
  double usual_seconds;  // For each backend, while the interval is still wide.
  double most_seconds;   // For each backend. If several processes would exceed it, one is used.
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
    double shortest_seconds = HUGE_VAL;
    double slowest_seconds = 0;
    double total_seconds = 0;
  };

  // Whether samples are chosen by their probes. Otherwise a turn has one, and all take every turn.
  bool seeks_quiet() const;
  void do_without_probes() { has_probes_ = false; }
  void seek_both_speeds() { seeks_both_speeds_ = true; }  // See slow_turns.h.
  bool has_fixed_count() const { return effort_.samples.has_value(); }
  void lift_limits();  // Before rounds beyond those that wants_round() asks for.

  double sample_seconds() const;
  double turn_seconds() const;
  double seconds_spent() const { return seconds_spent_; }
  int rounds() const { return rounds_; }

  void begin_round();
  void record_first_calls(Calls calls);
  bool wants_turn() const;
  // False if the turn lost so much time that another is to take its place.
  bool record_turn(Calls calls, double lost_share);
  // Whether a contestant that has these quiet samples so far should take another turn.
  bool wants_extra_turn(int64_t quiet_samples, double quiet_seconds) const;
  // Long calls need no warm-up, so the checked ones can serve as samples too.
  bool last_calls_count() const;
  bool first_calls_count(Calls last) const;
  void end_round();
  bool wants_round(int64_t clean_rounds, double noise_percent) const;
  bool has_time_left() const;  // For such further rounds.

 private:
  void observe(Calls calls);
  int64_t planned_turns() const;

  Effort effort_;
  int backends_;
  Clock clock_;
  bool has_probes_ = true;
  bool seeks_both_speeds_ = false;
  double seconds_spent_ = 0;
  double round_start_ = 0;
  double turns_start_ = 0;
  double start_seconds_ = HUGE_VAL;  // Of a round, up to the end of its first calls.
  double round_seconds_ = 0;
  Calls first_;
  Calls quickest_{0, 0, HUGE_VAL};
  bool one_process_ = false;
  bool is_limited_ = true;
  int rounds_ = 0;
  int64_t turns_ = 0;
  int64_t replaced_turns_ = 0;
  int64_t samples_ = 0;
};

}  // namespace kb
