#include "measure/probes.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <latch>
#include <utility>

#include "machine/cpus.h"
#include "measure/threads.h"
#include "support/process.h"

namespace kb {
namespace {

// Nothing sends it to a worker, it is harmless without a handler, and debuggers pass it on.
constexpr int kProbeSignal = SIGWINCH;
constexpr int kLinks = 2048;
constexpr int kNops = 49152;

// Whole loops in assembly, so that neither the compiler nor the alignment changes their speed.
#if defined(__x86_64__)
constexpr int kCyclesPerLink = 3;
void run_chain() {
  uint32_t value = 3;
  uint32_t left = kLinks / 16;
  asm volatile(".p2align 6\n1:\n.rept 16\nimul %0, %0\n.endr\ndec %1\njnz 1b"
               : "+r"(value), "+r"(left));
}
void run_nops() {
  uint32_t left = kNops / 128;
  asm volatile(".p2align 6\n1:\n.rept 126\nnop\n.endr\ndec %0\njnz 1b" : "+r"(left));
}
#else
// Elsewhere a multiplication takes 2 to 4 cycles. Only the unit of the width depends on that.
constexpr int kCyclesPerLink = 2;
void run_chain() {
  uint32_t value = 3;
#pragma GCC unroll 16
  for (int link = 0; link < kLinks; ++link) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}
void run_nops() {
  for (int left = kNops / 128; left > 0; --left) asm volatile(".rept 126\nnop\n.endr");
}
#endif

// The middle of three, so that one interrupt changes nothing.
double seconds_of(const auto& work) {
  std::array<double, 3> times{};
  double start = monotonic_seconds();
  for (double& time : times) {
    work();
    const double end = monotonic_seconds();
    time = end - std::exchange(start, end);
  }
  std::ranges::sort(times);
  return std::max(times[1], 1e-9);
}

struct alignas(128) Prober {
  pid_t thread = 0;
  int cpu = -1;  // Of a stand-in.
  double cycle_seconds = 0;
  double issue_width = 0;
  double lost_seconds = 0;
  double off_cpu_seconds = 0;
  int64_t sleeps = -1;
  std::atomic<bool> is_called = false;

  void probe() {
    cycle_seconds = seconds_of(run_chain) / (kLinks * kCyclesPerLink);
    issue_width = kNops * cycle_seconds / seconds_of(run_nops);
  }

  // A thread's CPU clock stops while another process or the hypervisor has its CPU.
  void count_lost_time() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    const double off_cpu = monotonic_seconds() - cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double more = off_cpu - std::exchange(off_cpu_seconds, off_cpu);
    lost_seconds = std::exchange(sleeps, usage.ru_nvcsw) == usage.ru_nvcsw ? more : 0;
  }
};

// What the signal handler works on.
struct Meeting {
  std::vector<Prober> probers;      // The calling thread is the first.
  const Prober* partner = nullptr;  // The second, so that the pair is the same for any number.
  int called = 0;
  double deadline = 0;
  alignas(128) std::atomic<int> arrived;
  alignas(128) std::atomic<int> ball;
  alignas(128) std::atomic<int> done;

  // False if time ran out.
  bool await(const std::atomic<int>& counter, int value) const {
    for (int spins = 1; counter.load(std::memory_order_acquire) < value; ++spins) {
      if (spins % 65536 != 0) continue;
      if (monotonic_seconds() > deadline) return false;
      sched_yield();  // The awaited thread may need this CPU.
    }
    return true;
  }

  double play_ball(bool serves) {
    constexpr int kTrips = 3;
    int stroke = serves ? 0 : 1;
    const auto play = [&] {
      for (int trip = 0; trip < kTrips && await(ball, stroke); ++trip, stroke += 2) {
        ball.store(stroke + 1, std::memory_order_release);
      }
    };
    play();  // The other may still be probing.
    return seconds_of(play) / kTrips;
  }

  // All probe at the same time, so that threads that share a core always see the same width.
  double attend(Prober& prober) {
    const bool serves = &prober == probers.data();
    double latency = 0;
    ++arrived;
    if (await(arrived, called)) {
      prober.probe();
      if (called > 1 && (serves || &prober == partner)) latency = play_ball(serves);
    }
    prober.count_lost_time();
    ++done;
    return latency;
  }
} meeting;

void on_probe_signal(int /*signal*/) {
  const int saved_errno = errno;
  const auto own = std::ranges::find(meeting.probers, gettid(), &Prober::thread);
  if (own != meeting.probers.end() && own->is_called.exchange(false)) meeting.attend(*own);
  errno = saved_errno;
}

}  // namespace

Probes::Probes(std::span<const pid_t> helpers, std::span<const int> other_cpus) {
  meeting.probers = std::vector<Prober>(1 + helpers.size() + other_cpus.size());
  auto prober = meeting.probers.begin();
  prober->thread = gettid();
  for (const pid_t helper : helpers) (++prober)->thread = helper;
  std::latch started(std::ssize(other_cpus));
  for (const int cpu : other_cpus) {
    (++prober)->cpu = cpu;
    stand_ins_.emplace_back([prober, &started](const std::stop_token& stop) {
      confine_to({&prober->cpu, 1});
      prober->thread = gettid();
      started.count_down();
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait(lock, stop, [] { return false; });
    });
  }
  started.wait();
  struct sigaction action {};
  action.sa_handler = on_probe_signal;
  action.sa_flags = SA_RESTART;
  sigaction(kProbeSignal, &action, nullptr);
}

Probes::~Probes() { std::signal(kProbeSignal, SIG_DFL); }

bool Probes::can_reach(pid_t thread) { return !blocks_signal(thread, kProbeSignal); }

Probes::Reading Probes::read() {
  constexpr double kPatienceSeconds = 2e-3;
  std::vector<Prober*> called = {meeting.probers.data()};
  const int own_cpu = sched_getcpu();
  for (Prober& prober : std::span(meeting.probers).subspan(1)) {
    if (prober.thread != 0 && prober.cpu != own_cpu) called.push_back(&prober);
  }
  const std::span others = std::span(called).subspan(1);
  meeting.called = static_cast<int>(called.size());
  meeting.partner = others.empty() ? nullptr : others.front();
  meeting.arrived = meeting.ball = meeting.done = 0;
  meeting.deadline = monotonic_seconds() + kPatienceSeconds;
  for (Prober* prober : others) {
    prober->is_called = true;
    if (tgkill(getpid(), prober->thread, kProbeSignal) != 0) prober->thread = 0;  // It has ended.
  }
  Reading reading{meeting.called, HUGE_VAL, 0, meeting.attend(*called.front())};

  // A late thread finds its call withdrawn. One that has begun must end before the next reading.
  int attending = meeting.called;
  for (Prober* prober : others) attending -= prober->is_called.exchange(false) ? 1 : 0;
  while (!meeting.await(meeting.done, attending)) sched_yield();
  if (attending < meeting.called || monotonic_seconds() > meeting.deadline) {
    return {.lost_seconds = HUGE_VAL};
  }
  for (const Prober* prober : called) {
    reading.issue_width = std::min(reading.issue_width, prober->issue_width);
    reading.cycle_seconds += prober->cycle_seconds / reading.threads;
    reading.lost_seconds = std::max(reading.lost_seconds, prober->lost_seconds);
  }
  return reading;
}

}  // namespace kb
