#include "check/checked_gemm.h"

#include <cfenv>

#include "support/process.h"

namespace kb {
namespace {

// The checker at work. It counts its time, and has the standard floating-point mode, which a
// library built with -ffast-math changes when it is loaded.
class Checking {
 public:
  explicit Checking(double& seconds) : seconds_(seconds) {
    seconds_ -= monotonic_seconds();
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~Checking() {
    std::fesetenv(&saved_);
    seconds_ += monotonic_seconds();
  }

 private:
  double& seconds_;
  std::fenv_t saved_;
};

}  // namespace

CheckedGemm::CheckedGemm(const Problem& problem, Gemm& gemm, const Settings& settings)
    : problem_(problem), gemm_(gemm) {
  const Checking checking(checking_seconds_);
  data_.emplace(problem, gemm.facts, settings.seed, settings.cpus);
  pool_.emplace(problem, *data_, settings.cache_bytes);
}

int64_t CheckedGemm::pool_bytes_needed(const Problem& problem, int64_t cache_bytes) {
  return OperandPool::bytes_needed(problem, cache_bytes);
}

int64_t CheckedGemm::other_bytes_needed(const Problem& problem) {
  return TestData::bytes_needed(problem);
}

CheckedGemm::Outcome CheckedGemm::first_call(const TimedCall& timed_call) {
  return checked_call(timed_call);
}

void CheckedGemm::between_turns() {}

double CheckedGemm::run(int64_t calls) {
  calls_since_load_ += calls;
  return gemm_.run(calls);
}

CheckedGemm::Outcome CheckedGemm::last_call(const TimedCall& timed_call) {
  if (calls_since_load_ > 1) check_outputs();
  {
    const Checking checking(checking_seconds_);
    pool_->poison_first_copy();
  }
  Outcome outcome = checked_call(timed_call);
  const Checking checking(checking_seconds_);
  pool_->check_nothing_else_changed();
  return outcome;
}

CheckedGemm::Outcome CheckedGemm::checked_call(const TimedCall& timed_call) {
  gemm_.load(pool_->copies());
  calls_since_load_ = 0;
  timed_call();
  return {check_outputs()};
}

double CheckedGemm::check_outputs() {
  gemm_.fetch();
  const Checking checking(checking_seconds_);
  try {
    return pool_->check_outputs(calls_since_load_);
  } catch (const WrongResult&) {
    pool_->check_nothing_else_changed();  // A damaged input is the cause; the output, an effect.
    throw;
  }
}

}  // namespace kb
