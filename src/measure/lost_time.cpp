#include "measure/lost_time.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <utility>

#include "machine/machine.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr double kTickSeconds = 0.01;
constexpr double kLateSeconds = 2 * kTickSeconds;  // A tick that long after the last marks a gap.
// The time to get a CPU after waking, which a library that sleeps must pay.
constexpr double kWakeUpSeconds = 100e-6;

}  // namespace

LostTimeWatch::LostTimeWatch(std::span<const int> cpus)
    : cpus_(cpus),
      stolen_seconds_(cpus.size()),
      last_tick_(monotonic_seconds()),
      watchdog_([this](const std::stop_token& stop) { keep_watch(stop); }) {
  watchdog_thread_.wait(0);
  watch({folder_of_thread(gettid())});
}

void LostTimeWatch::watch(const std::vector<Path>& threads) {
  threads_ = std::vector<ThreadTimes>(threads.begin(), threads.end());
}

// A paused thread cannot tell the pause from sleep. This one sleeps for a known time, and so can.
void LostTimeWatch::keep_watch(const std::stop_token& stop) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  sigemptyset(&signals);
  confine_to(this_machine().cpus);
  watchdog_thread_ = gettid();
  watchdog_thread_.notify_one();
  const timespec tick{0, static_cast<long>(kTickSeconds * 1e9)};
  while (!stop.stop_requested()) {
    // Unlike a sleep, this is cut short when a stopped process goes on.
    const bool was_stopped = sigtimedwait(&signals, nullptr, &tick) < 0 && errno == EINTR;
    const double now = monotonic_seconds();
    const double last = last_tick_.exchange(now);
    if (was_stopped || now - last > kLateSeconds) {
      gap_seconds_ += std::max(0.0, now - std::max(last, start_.load()));
    }
  }
}

// An upper bound: a pause begins at some time between two ticks.
double LostTimeWatch::seconds_in_gaps(double now) const {
  const double counted = gap_seconds_;
  const double last = last_tick_;
  const double open = now - last > kLateSeconds ? now - std::max(last, start_.load()) : 0;
  return std::max(counted + open, gap_seconds_.load());
}

double LostTimeWatch::longest_steal() {
  constexpr size_t kStealColumn = 8;
  double longest = 0;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    const std::vector<std::string> words = split(line, " ");
    const auto cpu = std::ranges::find(cpus_, parse_integer(words[0].substr(3)).value_or(-1));
    if (cpu == cpus_.end() || words.size() <= kStealColumn) continue;
    const double stolen = parse_real(words[kStealColumn]).value_or(0) / sysconf(_SC_CLK_TCK);
    longest =
        std::max(longest, stolen - std::exchange(stolen_seconds_[cpu - cpus_.begin()], stolen));
  }
  return longest;
}

void LostTimeWatch::begin(bool count_steal) {
  counts_steal_ = count_steal;
  if (count_steal) longest_steal();
  for (ThreadTimes& thread : threads_) thread.since_last_read();
  start_ = monotonic_seconds();
  gap_seconds_ = 0;
}

LostTimeWatch::Loss LostTimeWatch::end() {
  const double now = monotonic_seconds();
  double busiest = 0;
  double lost = counts_steal_ ? longest_steal() : 0;
  for (ThreadTimes& thread : threads_) {
    const ThreadTimes::Counts counts = thread.since_last_read();
    busiest = std::max(busiest, counts.running_seconds);
    lost = std::max(lost, counts.waiting_seconds - kWakeUpSeconds * counts.timeslices);
  }
  const double gaps = seconds_in_gaps(now);
  const double idle = std::max(0.0, now - start_ - busiest);
  // A short gap may only be the watchdog's wait for a CPU. A long one counts even where a thread
  // seems to have run, as it does through a pause of the whole machine.
  lost = std::max({lost, std::min(idle, gaps), gaps - 2 * kLateSeconds});
  return {lost, idle <= gaps ? idle : std::max(0.0, gaps - kLateSeconds)};
}

}  // namespace kb
