#include "measure/sampler.h"

#include <algorithm>

#include "measure/rounds.h"
#include "support/estimate.h"

namespace kb {
namespace {

constexpr double kShortestSample = 0.2e-3;  // Short enough to fit between a sibling's busy spells.
constexpr double kShortestTurn = 1e-3;
constexpr double kLongestBatch = 0.02;  // Of a quick backend's calls, beside a slow one's one call.
constexpr double kLongCallSeconds = 0.5;
constexpr int64_t kLeastTurns = 3;

}  // namespace

Sampler::Sampler(const Effort& effort, int backends, Clock clock)
    : effort_(effort), backends_(backends), clock_(std::move(clock)) {
  effort_.usual_seconds *= backends;
  effort_.most_seconds *= backends;
}

bool Sampler::seeks_quiet() const {
  return has_probes_ && !effort_.samples && quickest_.slowest_seconds <= kLongestQuietCall;
}

void Sampler::lift_limits() {
  effort_.samples.reset();
  one_process_ = is_limited_ = false;
}

double Sampler::sample_seconds() const {
  return std::clamp(quickest_.slowest_seconds, seeks_quiet() ? kShortestSample : kShortestTurn,
                    kLongestBatch);
}

double Sampler::turn_seconds() const {
  return seeks_quiet() ? std::max(kShortestTurn, 2 * sample_seconds()) : 0;
}

void Sampler::begin_round() {
  round_start_ = clock_();
  turns_ = replaced_turns_ = 0;
}

void Sampler::record_first_calls(Calls calls) {
  first_ = calls;
  turns_start_ = clock_();
  start_seconds_ = std::min(start_seconds_, turns_start_ - round_start_);
  if (rounds_ == 0) observe(calls);  // Later, a warm call has been seen, which says more.
}

void Sampler::observe(Calls calls) {
  // The quickest, because a first call may load code and any call may be interrupted.
  if (calls.total_seconds < quickest_.total_seconds) quickest_ = calls;
  if (rounds_ > 0 || !is_limited_) return;
  // A first call's extra time may not recur, as compiled code is cached.
  const double shortest_round =
      start_seconds_ - first_.total_seconds + kLeastTurns * quickest_.total_seconds;
  // Short calls differ most between processes, and so are worth more of them.
  const double most_seconds = effort_.most_seconds * (seeks_quiet() ? 2 : 1);
  one_process_ = effort_.samples ? *effort_.samples < 2 * kFewestProcesses
                                 : kFewestProcesses * shortest_round > most_seconds;
}

// Including the last checked call, if that counts as a sample.
int64_t Sampler::planned_turns() const {
  if (effort_.samples) {
    const int rounds_left = one_process_ ? 1 : kFewestProcesses - rounds_;
    return (*effort_.samples - samples_) / rounds_left;
  }
  const double call = quickest_.slowest_seconds;
  if (call > kLongCallSeconds) return call > 8 * kLongCallSeconds ? 1 : 2;  // And the first call.
  if (!one_process_ && call > kNeedsNoWarmUp) return 2;
  // The more a process costs to start, the more it is worth sampling.
  constexpr double kShareOfStart = 0.35;
  constexpr double kMostTurns = 20;
  const double seconds = one_process_
                             ? effort_.most_seconds / 2
                             : kShareOfStart * std::min(start_seconds_, effort_.usual_seconds / 4);
  const double turn = 2 * std::max(quickest_.total_seconds, backends_ * kShortestTurn);
  const double least = !seeks_quiet() ? kLeastTurns : seeks_both_speeds_ ? 9 : 5;
  return std::llround(std::clamp<double>(seconds / turn, least, kMostTurns));
}

bool Sampler::wants_turn() const { return turns_ < planned_turns() - (last_calls_count() ? 1 : 0); }

bool Sampler::record_turn(Calls calls, double lost_share) {
  constexpr double kLostShareToRepeat = 0.1;
  observe(calls);
  const bool is_replaced =
      !seeks_quiet() && lost_share > kLostShareToRepeat && replaced_turns_ < planned_turns();
  ++(is_replaced ? replaced_turns_ : turns_);
  return !is_replaced;
}

bool Sampler::wants_extra_turn(int64_t quiet_samples, double quiet_seconds) const {
  constexpr double kLeastWaitSeconds = 0.03;  // For each backend.
  const bool has_enough = quiet_samples >= kQuietSamplesPerRound && quiet_seconds > kShortestTurn;
  const double wait_seconds =
      std::max({backends_ * kLeastWaitSeconds, std::min(start_seconds_, effort_.usual_seconds / 4),
                12 * quickest_.total_seconds});
  return seeks_quiet() && !has_enough && clock_() - turns_start_ < wait_seconds;
}

bool Sampler::last_calls_count() const {
  return !effort_.samples && quickest_.shortest_seconds > kNeedsNoWarmUp;
}

bool Sampler::first_calls_count(Calls last) const {
  return last_calls_count() && last.shortest_seconds > kLongCallSeconds &&
         first_.total_seconds < 1.1 * last.total_seconds;
}

void Sampler::end_round() {
  ++rounds_;
  samples_ += turns_;
  round_seconds_ = clock_() - round_start_;
  seconds_spent_ += round_seconds_;
}

bool Sampler::wants_round(int64_t clean_rounds, double noise_percent) const {
  constexpr double kTightPercent = 1;
  constexpr double kLoosePercent = 2;
  if (one_process_) return false;
  if (rounds_ < kFewestProcesses) return true;
  if (effort_.samples) return false;
  // Short calls come back later for their quiet samples; others must make up for lost time now.
  const bool is_lacking =
      seeks_quiet() ? clean_rounds > 0 && (rounds_ < kEnoughRounds || noise_percent > kLoosePercent)
                    : clean_rounds < kFewestProcesses;
  if (seconds_spent_ + round_seconds_ > (is_lacking ? 2 : 1) * effort_.usual_seconds) return false;
  return clean_rounds <
         (noise_percent < kTightPercent ? effort_.least_rounds : effort_.most_rounds);
}

bool Sampler::has_time_left() const {
  constexpr double kUsualTimes = 3.4;
  constexpr double kCalls = 150;
  const double for_long_calls =
      std::min(kCalls * quickest_.total_seconds, 20 * effort_.usual_seconds);
  return seconds_spent_ + round_seconds_ <
         std::max({kUsualTimes * effort_.usual_seconds, 3.0, for_long_calls});
}

}  // namespace kb
