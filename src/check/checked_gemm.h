#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "backends/backend.h"
#include "check/operand_pool.h"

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
    int64_t cache_bytes = 0;    // The cache to defeat: 0 for a hot run.
    // Adds the checks that one process can make for all that measure this problem and backend.
    bool thorough = true;
  };
  struct Outcome {
    double rms_error = 0;
    // For a row that is ok: what this process has seen so far. A thorough one sees the most.
    std::string note;
  };
  // Calls run(1), with whatever the caller measures around it, and returns its seconds.
  using TimedCall = std::function<double()>;

  CheckedGemm(const Problem& problem, Gemm& gemm, const Settings& settings);

  // The operands' memory, and an upper bound on what the checker takes besides.
  static int64_t pool_bytes_needed(const Problem& problem, int64_t cache_bytes);
  static int64_t other_bytes_needed(const Problem& problem);

  std::string note_on_operands() const { return data_->note(); }
  int64_t pool_bytes() const { return std::ssize(pool_->copies()) * problem_.bytes(); }
  // Spent so far on making operands and checking them.
  double checking_seconds() const { return checking_seconds_; }

  Outcome first_call(const TimedCall& timed_call);
  void between_turns();       // Before the warm-up. It is cheap, and keeps the caches warm.
  double run(int64_t calls);  // Returns their seconds.
  Outcome last_call(const TimedCall& timed_call);

 private:
  Outcome checked_call(const TimedCall& timed_call);
  double check_outputs();

  Problem problem_;
  Gemm& gemm_;
  double checking_seconds_ = 0;
  std::optional<TestData> data_;
  std::optional<OperandPool> pool_;
  int64_t calls_since_load_ = 0;
};

}  // namespace kb
