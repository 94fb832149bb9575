#include "measure/sampler.h"

#include <algorithm>
#include <cmath>

namespace kb {
namespace {

constexpr double kShortestSample = 1e-3;
constexpr double kLongestBatch = 0.02;  // Of a quick backend's calls, beside a slow one's one call.
constexpr double kTooLongToWaste = 1;
constexpr double kSecondsPerRound = 0.02;  // Of samples, for the slowest backend.
constexpr int64_t kLeastSamples = 3;
constexpr int64_t kMostSamples = 5;
constexpr int kFewestProcesses = 4;  // Fewer give a wider interval than the floor for one.
constexpr int kPatience = 3;         // How many times the usual effort a busy machine is worth.

}  // namespace

Sampler::Sampler(const Effort& effort, int backends, Clock clock)
    : effort_(effort), clock_(std::move(clock)), start_(clock_()) {
  effort_.usual_seconds *= backends;
  effort_.most_seconds *= backends;
}

void Sampler::begin_round() {
  round_start_ = clock_();
  turns_ = clean_turns_ = 0;
}

void Sampler::record_first_calls(Calls calls) {
  first_ = calls;
  if (rounds_ > 0) return;  // A warm call has been seen, which says more.
  setup_seconds_ = clock_() - round_start_ - calls.total_seconds;
  observe(calls);
}

void Sampler::observe(Calls calls) {
  // The quickest, because a first call may load code and any call may be interrupted.
  if (calls.total_seconds < quickest_.total_seconds) quickest_ = calls;
  if (rounds_ > 0) return;
  const double shortest_round = setup_seconds_ + (kLeastSamples + 1) * quickest_.total_seconds;
  one_process_ = effort_.samples ? *effort_.samples < 2 * kFewestProcesses
                                 : kFewestProcesses * shortest_round > effort_.most_seconds;
}

int64_t Sampler::planned_samples() const {
  if (effort_.samples) {
    const int rounds_left = one_process_ ? 1 : kFewestProcesses - rounds_;
    return (*effort_.samples - samples_) / rounds_left;
  }
  const double call = quickest_.slowest_seconds;
  if (call > kTooLongToWaste) return call > 4 * kTooLongToWaste ? 1 : 2;  // And the first call.
  const double affordable =
      one_process_ ? effort_.most_seconds / 2 / quickest_.total_seconds : kSecondsPerRound / call;
  return std::llround(std::clamp<double>(affordable, kLeastSamples,
                                         one_process_ ? 4 * kMostSamples : kMostSamples));
}

bool Sampler::wants_turn() const {
  const int64_t planned = planned_samples() - (last_calls_count() ? 1 : 0);
  if (effort_.samples || quickest_.slowest_seconds > kNeedsNoWarmUp) return turns_ < planned;
  return clean_turns_ < planned && turns_ < (clean_turns_ == 0 ? planned : kPatience * planned);
}

double Sampler::sample_seconds() const {
  return std::clamp(quickest_.slowest_seconds, kShortestSample, kLongestBatch);
}

void Sampler::record_turn(Calls calls, bool disturbed) {
  ++turns_;
  if (!disturbed) ++clean_turns_;
  observe(calls);
}

bool Sampler::last_calls_count() const {
  return !effort_.samples && quickest_.shortest_seconds > kNeedsNoWarmUp;
}

bool Sampler::first_calls_count(Calls last) const {
  return last_calls_count() && last.shortest_seconds > kTooLongToWaste &&
         first_.total_seconds < 1.1 * last.total_seconds;
}

void Sampler::end_round() {
  ++rounds_;
  if (clean_turns_ > 0) ++clean_rounds_;
  samples_ += turns_;
  round_seconds_ = clock_() - round_start_;
}

bool Sampler::wants_round(bool settled) const {
  if (one_process_) return false;
  if (rounds_ < kFewestProcesses) return true;
  if (effort_.samples) return false;
  const bool too_few =
      clean_rounds_ < effort_.least_rounds && rounds_ < kPatience * effort_.least_rounds;
  const double patience = std::min<double>(kPatience, (rounds_ + 1.0) / (clean_rounds_ + 1));
  const double budget = effort_.usual_seconds * patience * (too_few ? 1.5 : 1);
  if (clock_() - start_ + round_seconds_ > budget) return false;
  return too_few || (!settled && clean_rounds_ < effort_.most_rounds);
}

}  // namespace kb
