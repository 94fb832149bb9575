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
constexpr int kMultiplications = 2048;
constexpr int kNops = 49152;

// Whole loops in assembly, so that neither the compiler nor the alignment changes their speed.
#if defined(__x86_64__)
constexpr int kCyclesPerMultiplication = 3;
void run_chain() {
  uint32_t value = 3;
  uint32_t left = kMultiplications / 16;
  asm volatile(".p2align 6\n1:\n.rept 16\nimul %0, %0\n.endr\ndec %1\njnz 1b"
               : "+r"(value), "+r"(left));
}
void run_nops() {
  uint32_t left = kNops / 128;
  asm volatile(".p2align 6\n1:\n.rept 126\nnop\n.endr\ndec %0\njnz 1b" : "+r"(left));
}
#else
// Elsewhere a multiplication takes 2 to 4 cycles. Only the unit of the width depends on that.
constexpr int kCyclesPerMultiplication = 2;
void run_chain() {
  uint32_t value = 3;
#pragma GCC unroll 16
  for (int step = 0; step < kMultiplications; ++step) {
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
  int cpu = -1;  // Set for a thread of our own.
  double cycle_seconds = 0;
  double issue_width = 0;
  double lost_seconds = 0;
  double off_cpu_seconds = 0;
  int64_t sleeps = -1;
  std::atomic<bool> is_called = false;

  void probe() {
    cycle_seconds = seconds_of(run_chain) / (kMultiplications * kCyclesPerMultiplication);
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
struct Rendezvous {
  std::vector<Prober> probers;      // The calling thread is the first.
  const Prober* partner = nullptr;  // The second, so that the pair is the same for any number.
  int called = 0;
  double deadline = 0;
  alignas(128) std::atomic<int> arrived;
  alignas(128) std::atomic<int> token;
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

  double ping_pong(bool is_first) {
    constexpr int kTrips = 3;
    int hop = is_first ? 0 : 1;
    const auto bounce = [&] {
      for (int trip = 0; trip < kTrips && await(token, hop); ++trip, hop += 2) {
        token.store(hop + 1, std::memory_order_release);
      }
    };
    bounce();  // The other may still be probing.
    return seconds_of(bounce) / kTrips;
  }

  // All probe at the same time, so that threads that share a core always see the same width.
  double take_part(Prober& prober) {
    const bool is_first = &prober == probers.data();
    double latency = 0;
    ++arrived;
    if (await(arrived, called)) {
      prober.probe();
      if (called > 1 && (is_first || &prober == partner)) latency = ping_pong(is_first);
    }
    prober.count_lost_time();
    ++done;
    return latency;
  }
} rendezvous;

void on_probe_signal(int /*signal*/) {
  const int saved_errno = errno;
  const auto own = std::ranges::find(rendezvous.probers, gettid(), &Prober::thread);
  if (own != rendezvous.probers.end() && own->is_called.exchange(false)) rendezvous.take_part(*own);
  errno = saved_errno;
}

}  // namespace

Probes::Probes(std::span<const pid_t> helpers, std::span<const int> other_cpus) {
  rendezvous.probers = std::vector<Prober>(1 + helpers.size() + other_cpus.size());
  auto prober = rendezvous.probers.begin();
  prober->thread = gettid();
  for (const pid_t helper : helpers) (++prober)->thread = helper;
  std::latch started(std::ssize(other_cpus));
  for (const int cpu : other_cpus) {
    (++prober)->cpu = cpu;
    own_threads_.emplace_back([prober, &started](const std::stop_token& stop) {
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
  constexpr double kTimeoutSeconds = 2e-3;
  std::vector<Prober*> called = {rendezvous.probers.data()};
  const int own_cpu = sched_getcpu();
  for (Prober& prober : std::span(rendezvous.probers).subspan(1)) {
    if (prober.thread != 0 && prober.cpu != own_cpu) called.push_back(&prober);
  }
  const std::span others = std::span(called).subspan(1);
  rendezvous.called = static_cast<int>(called.size());
  rendezvous.partner = others.empty() ? nullptr : others.front();
  rendezvous.arrived = rendezvous.token = rendezvous.done = 0;
  rendezvous.deadline = monotonic_seconds() + kTimeoutSeconds;
  for (Prober* prober : others) {
    prober->is_called = true;
    if (tgkill(getpid(), prober->thread, kProbeSignal) != 0) prober->thread = 0;  // It has ended.
  }
  Reading reading{rendezvous.called, HUGE_VAL, 0, rendezvous.take_part(*called.front())};

  // A thread that has not begun is cancelled. One that has must end before the next reading.
  int taking_part = rendezvous.called;
  for (Prober* prober : others) taking_part -= prober->is_called.exchange(false) ? 1 : 0;
  while (!rendezvous.await(rendezvous.done, taking_part)) sched_yield();
  if (taking_part < rendezvous.called || monotonic_seconds() > rendezvous.deadline) {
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
