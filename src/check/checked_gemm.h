#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "backends/backend.h"
#include "check/float_mode.h"
#include "check/harness.h"
#include "check/rounding_bias.h"

namespace kb {

// A prepared GEMM with its operands, and all that is done to see that it computes their product.
// The order of use is first_call(), any number of turns, last_call(). A turn is between_turns()
// and any number of run(). All but run() throw WrongResult.
class CheckedGemm {
 public:
  struct Settings {
    std::string backend;  // Its name in the registry.
    int64_t seed = 0;
    std::span<const int> cpus;  // The checker's own work is shared among them.
    Eviction eviction;
    // Adds the checks that one process can make for all that measure this problem and backend.
    bool thorough = true;
  };
  struct Outcome {
    double rms_error = 0;  // Of the first call, whose operands follow from the seed alone.
    // For a row that is ok: what this process has seen so far. A thorough one sees the most.
    std::string note;
  };
  // Calls run(1), with whatever the caller measures around it, and returns its seconds.
  using TimedCall = std::function<double()>;

  CheckedGemm(const Problem& problem, Gemm& gemm, const Settings& settings);

  // An upper bound on the memory that the checker takes besides its OperandPool.
  static int64_t other_bytes_needed(const Problem& problem);

  std::string note_on_operands() const { return harness_->note(); }
  int64_t pool_bytes() const { return pool_bytes_; }
  // Spent so far on making operands and checking them.
  double checking_seconds() const { return checking_seconds_; }

  Outcome first_call(const TimedCall& timed_call);
  void between_turns();  // Before the warm-up. It is cheap, and keeps the caches warm.
  double run(int64_t calls) { return harness_->run(calls); }  // Returns their seconds.
  Outcome last_call(const TimedCall& timed_call);

 private:
  void as_checker(const std::function<void()>& work);
  TimedCall off_the_clock(const TimedCall& timed_call);
  bool can_spare_calls() const;
  void check_short_calls();
  void check_reads(std::span<const Region::Side> sides, const TimedCall& make_call);
  Outcome outcome() const;

  bool thorough_;
  bool must_read_in_bounds_;
  std::fenv_t other_float_mode_ = default_float_mode();
  std::optional<Harness> harness_;
  RoundingBias rounding_;
  int64_t pool_bytes_ = 0;
  double checking_seconds_ = 0;
  double rms_error_ = 0;
  std::string overread_;
};

}  // namespace kb
