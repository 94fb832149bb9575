#pragma once

#include <deque>
#include <map>
#include <span>

#include "measure/sample.h"
#include "support/files.h"

namespace kb {

// A sample that lost more than this share of its time is disturbed.
inline constexpr double kMostLostShare = 0.02;

enum class Disturbance { none, lost_time, busy_core, moved_cores };

// What the probes read on this machine when nothing disturbs them. It is learnt from the samples,
// and kept from run to run.
class QuietStandard {
 public:
  QuietStandard() = default;
  // Reads what earlier runs learnt from `file`, and saves it there again at the end.
  explicit QuietStandard(Path file);
  QuietStandard(const QuietStandard&) = delete;
  QuietStandard& operator=(const QuietStandard&) = delete;
  ~QuietStandard();

  static Path file_for(int threads);

  void learn_widths(std::span<const Sample> samples);
  void learn_placement(double core_latency);  // Once for each process.

  // Of cores that have no busy sibling, while so many threads probe; 0 if unknown.
  double issue_width(int threads) const;
  double core_latency() const { return usual_latency_; }  // The usual one; 0 if unknown.

  bool is_busy(const Sample& sample) const;  // Also if there is no standard yet.
  // Only the probes decide, never the sample's time, so a kernel's own slow calls stay in sight.
  Disturbance disturbance_of(const Sample& sample, double usual_latency) const;
  Disturbance disturbance_of(const Sample& sample) const {
    return disturbance_of(sample, usual_latency_);
  }

 private:
  struct Width {
    double quiet = 0;
    int64_t confirmed = 0;  // Unix time.
    std::deque<double> recent;
  };

  void find_usual_latency();

  Path file_;
  std::map<int, Width> widths_;  // By threads: two of our own may share a core.
  double usual_latency_ = 0;
  std::deque<double> latencies_;
};

// The median of the samples that have one; or 0.
double median_core_latency(const Rounds& rounds);

}  // namespace kb
