#include "measure/threads.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <utility>

#include "machine/machine.h"
#include "support/text.h"

namespace kb {
namespace {

std::filesystem::directory_iterator own_threads() {
  return std::filesystem::directory_iterator("/proc/self/task");
}

void set_affinity(pid_t thread, std::span<const int> cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  sched_setaffinity(thread, sizeof set, &set);
}

}  // namespace

std::span<const int> cpus_for(int threads) {
  const std::span<const int> cpus = this_machine().cpus;
  return cpus.first(std::min<size_t>(threads, cpus.size()));
}

void confine_to(std::span<const int> cpus) { set_affinity(0, cpus); }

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
    for (size_t i = 0; i < floating.size(); ++i) set_affinity(floating[i], cpus.subspan(i + 1, 1));
    floating.clear();
  }
  confine_to(cpus.first(1));
  // A library without a settled team may start threads in each call, and they would inherit a pin.
  if (helpers == 0 || !floating.empty()) confine_to(cpus);
}

void share_work(std::span<const int> cpus, int64_t bytes,
                const std::function<void(int64_t, int64_t)>& work) {
  constexpr int64_t kBytesPerThread = 2 << 20;
  const int64_t parts = std::min(std::ssize(cpus), bytes / kBytesPerThread);
  if (parts <= 1) return work(0, 1);
  std::vector<std::future<void>> running(parts);
  for (int64_t part = 0; part < parts; ++part) {
    running[part] = std::async(std::launch::async, [&, part] {
      confine_to(cpus.subspan(part, 1));
      work(part, parts);
    });
  }
  for (std::future<void>& part : running) part.get();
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
