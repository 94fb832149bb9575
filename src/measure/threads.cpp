#include "measure/threads.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace kb {
namespace {

std::filesystem::directory_iterator own_threads() {
  return std::filesystem::directory_iterator("/proc/self/task");
}

}  // namespace

void pin_threads(std::span<const int> cpus) {
  std::vector<pid_t> floating;
  size_t helpers = 0;
  for (const auto& entry : own_threads()) {
    const pid_t thread = std::stoi(entry.path().filename());
    cpu_set_t set;
    if (thread == getpid() || sched_getaffinity(thread, sizeof set, &set) != 0) continue;
    ++helpers;
    if (CPU_COUNT(&set) > 1) floating.push_back(thread);
  }
  if (floating.size() + 1 == cpus.size()) {
    for (size_t i = 0; i < floating.size(); ++i) confine_to(cpus.subspan(i + 1, 1), floating[i]);
    floating.clear();
  }
  confine_to(cpus.first(1));
  // A library without a settled team may start threads in each call, and they would inherit a pin.
  if (helpers == 0 || !floating.empty()) confine_to(cpus);
}

PreemptionWatch::PreemptionWatch() {
  for (const auto& entry : own_threads()) {
    const Path statistics = entry.path() / "schedstat";
    threads_.push_back({Descriptor(open(statistics.c_str(), O_RDONLY | O_CLOEXEC))});
  }
}

double PreemptionWatch::seconds_lost() {
  int64_t longest = 0;
  for (Watched& thread : threads_) {
    char text[96] = {};
    if (pread(thread.statistics.get(), text, sizeof text - 1, 0) <= 0) continue;
    const int64_t waited = parse_integer(split(text, " ").at(1)).value_or(0);
    longest = std::max(longest, waited - std::exchange(thread.waited_nanoseconds, waited));
  }
  // A short wait without preemption is the time to wake up, which a library that sleeps must pay.
  constexpr int64_t kLongestWakeUp = 500'000;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const bool preempted = std::exchange(preemptions_, usage.ru_nivcsw) != usage.ru_nivcsw;
  return preempted || longest > kLongestWakeUp ? 1e-9 * static_cast<double>(longest) : 0;
}

}  // namespace kb
