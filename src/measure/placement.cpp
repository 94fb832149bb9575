#include "measure/placement.h"

#include <unistd.h>

#include <cmath>

#include "machine/machine.h"
#include "support/error.h"
#include "support/process.h"
#include "support/statistics.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr double kMostShareOfRun = 0.3;

}  // namespace

Path Placement::file_for(int threads) {
  return cache_directory() / "placement" /
         fmt::format("{}_{}_threads", this_machine().fingerprint, threads);
}

Placement::Placement(Path file) : file_(std::move(file)), start_(monotonic_seconds()) {
  try {
    for (const std::string& line : split(read_file(file_), "\n")) {
      if (const auto latency = parse_real(line); latency > 0) seen_.push_back(*latency);
    }
  } catch (const Error&) {
    // The first run on this machine.
  }
}

Placement::~Placement() {
  std::string text;
  for (const double latency : seen_) text += fmt::format("{:.3g}\n", latency);
  try {
    if (!text.empty()) replace_file(file_, text);
  } catch (const Error&) {
    // Without a cache, each run learns it anew.
  }
}

double Placement::usual_latency() const { return seen_.empty() ? 0 : median(seen_); }

double Placement::expected_stretch() const {
  return seen_.empty() ? 1 : 1 / std::sqrt(1 - kMostShareOfRun);
}

double Placement::wait_until_usual(const std::function<double()>& latency) {
  constexpr size_t kRemembered = 999;  // Rounds: about a minute of measuring.
  constexpr double kFirstPatienceSeconds = 4;
  constexpr int kRestMicroseconds = 30'000;
  const double usual = usual_latency();
  double now = latency();
  for (double since = monotonic_seconds(); placements_differ(now, usual);) {
    if (waited_seconds_ > kFirstPatienceSeconds + kMostShareOfRun * (since - start_)) break;
    usleep(kRestMicroseconds);
    now = latency();
    waited_seconds_ -= since;
    since = monotonic_seconds();
    waited_seconds_ += since;
  }
  if (now > 0) seen_.push_back(now);
  if (seen_.size() > kRemembered) seen_.erase(seen_.begin());
  return now;
}

}  // namespace kb
