// Prints consecutive samples of a fixed GEMM tile, with their probes: the traces on which
// tests/measure replays the sampler. Usage: record_trace THREADS SECONDS
#include <fmt/core.h>

#include <string>

#include "measure/control.h"
#include "measure/timer.h"

int main(int argc, char** argv) {
  using namespace kb;
  if (argc != 3) return 2;
  const int threads = std::stoi(argv[1]);
  const auto gemm = Control({256, 256, 256}, threads, Cache::hot).prepare();
  Timer timer([&](int64_t calls) { return gemm->run(calls); }, threads);
  timer.settle_threads();
  fmt::print("microseconds,lost_share,threads,issue_width,cycle_picoseconds,latency_nanoseconds\n");
  for (const Sample& sample : timer.take_turn(0.2e-3, std::stod(argv[2]))) {
    fmt::print("{:.2f},{:.2g},{},{:.2f},{:.1f},{:.0f}\n", 1e6 * sample.seconds,
               sample.lost_share < 0.001 ? 0 : sample.lost_share, sample.threads,
               sample.issue_width, 1e12 * sample.cycle_seconds, 1e9 * sample.core_latency);
  }
}
