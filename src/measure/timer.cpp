#include "measure/timer.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "measure/sampler.h"

namespace kb {

Timer::Timer(Run run, int threads)
    : run_(std::move(run)), cpus_(cpus_for(threads)), shares_cpus_(threads > std::ssize(cpus_)) {
  if (threads > 0) watch_.emplace(cpus_);
}

void Timer::settle_threads() {
  if (!watch_) return;
  std::vector<pid_t> helpers = other_threads();
  std::erase(helpers, watch_->own_thread());
  has_fixed_pair_ = pin_threads(helpers, cpus_) || cpus_.size() == 2;

  std::vector<Path> folders = threads_of_descendants();
  bool is_out_of_reach = !folders.empty() || (used_other_threads_ && helpers.empty());
  folders.push_back(folder_of_thread(gettid()));
  std::vector<std::pair<double, pid_t>> by_work;
  for (const pid_t helper : helpers) {
    folders.push_back(folder_of_thread(helper));
    by_work.emplace_back(-ThreadTimes(folders.back()).since_last_read().running_seconds, helper);
  }
  watch_->watch(folders);

  std::ranges::sort(by_work);
  helpers.resize(shares_cpus_ ? 0 : std::min(helpers.size(), cpus_.size() - 1));
  for (size_t i = 0; i < helpers.size(); ++i) helpers[i] = by_work[i].second;
  std::ranges::sort(helpers);  // As they were started, and pinned.
  is_out_of_reach = is_out_of_reach || !std::ranges::all_of(helpers, Probes::can_reach);
  if (is_out_of_reach) helpers.clear();
  probes_.emplace(helpers, cpus_.first(is_out_of_reach && !shares_cpus_ ? cpus_.size() : 0));
}

double Timer::run(int64_t calls) {
  const double seconds = std::max(run_(calls), 1e-9);
  call_seconds_ = seconds / static_cast<double>(calls);
  return seconds;
}

// `reading` is the one before the calls, and becomes the one after.
Sample Timer::time_calls(int64_t calls, Probes::Reading& reading) {
  if (!watch_) return {.seconds = run(calls) / static_cast<double>(calls), .calls = calls};
  watch_->begin(call_seconds_ * static_cast<double>(calls) > kLongestQuietCall);
  constexpr int64_t kLeastCallsForLeadIn = 8;
  if (calls >= kLeastCallsForLeadIn) run(1);  // The threads are still returning from the probes.
  const double elapsed = run(calls);
  const Probes::Reading before = std::exchange(reading, read_probes());
  const LostTimeWatch::Loss loss = watch_->end();

  const double lost = shares_cpus_ ? loss.paused_seconds
                                   : std::max({loss.seconds, reading.lost_seconds,
                                               std::isinf(before.lost_seconds) ? elapsed : 0});
  // A pause that is longer than the calls must have been outside them.
  const double paused = loss.paused_seconds < elapsed ? loss.paused_seconds : 0;
  const double seconds = elapsed - paused;
  call_seconds_ = seconds / static_cast<double>(calls);
  constexpr double kCostOfPause = 0.15;  // Its length is known only roughly, and caches go cold.
  const double share = (lost - paused) / seconds + std::min(paused / seconds, kCostOfPause);
  Sample sample{call_seconds_, std::clamp(share, 0.0, 1.0), calls};
  if (before.threads == 0 || reading.threads == 0) return sample;
  sample.threads = reading.threads;
  sample.issue_width = std::min(before.issue_width, reading.issue_width);
  sample.cycle_seconds = (before.cycle_seconds + reading.cycle_seconds) / 2;
  if (has_fixed_pair_) sample.core_latency = std::max(before.core_latency, reading.core_latency);
  return sample;
}

Sample Timer::time_one_call() {
  const double all_before = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
  const double own_before = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
  Probes::Reading reading = read_probes();
  const Sample sample = time_calls(1, reading);
  used_other_threads_ = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - all_before >
                        1.3 * (cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - own_before);
  return sample;
}

int64_t Timer::calls_for(double seconds) const {
  return std::max<int64_t>(1, std::llround(seconds / call_seconds_));
}

// Another process had the last turn: it has emptied the caches, and our threads are asleep.
void Timer::warm_up() {
  constexpr double kMayFitInCache = 1.5e-3;
  if (call_seconds_ > kNeedsNoWarmUp) return;
  run(1);
  // A cache needs more than one pass to settle on what it keeps, and a new process's heap longer.
  const double seconds = kWarmUpSeconds * (std::exchange(is_warm_, true) ? 1 : 6);
  for (double spent = 0; spent < seconds && call_seconds_ < kMayFitInCache;) {
    spent += run(std::max<int64_t>(2, calls_for(kWarmUpSeconds / 2)));
  }
}

std::vector<Sample> Timer::take_turn(double sample_seconds, double turn_seconds) {
  warm_up();
  std::vector<Sample> samples;
  Probes::Reading reading = read_probes();
  double quickest = call_seconds_;
  for (double spent = 0; samples.empty() || spent + sample_seconds / 2 < turn_seconds;) {
    call_seconds_ = quickest;  // One slow sample must not shorten the next.
    const Sample sample = time_calls(calls_for(sample_seconds), reading);
    const double seconds = sample.seconds * static_cast<double>(sample.calls);
    quickest = std::min(quickest, sample.seconds);
    // Far too short if the estimate came from a first call that loaded or compiled code.
    if (seconds < sample_seconds / 4) continue;
    samples.push_back(sample);
    spent += seconds;
  }
  return samples;
}

}  // namespace kb
