#include "measure/quiet.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <iterator>
#include <sstream>

#include "machine/machine.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr double kQuietShareOfWidth = 0.95;  // A busy sibling takes a fifth or more.

// An unshared core gives a narrow peak in the histogram of widths, and a steady neighbour gives one
// lower down. Returns the highest such peak; 0 if there is none, or several readings lie well
// above.
double peak_width(std::vector<double> widths) {
  constexpr double kPeakSpan = 1.02;
  constexpr double kNearby = 1.12;
  constexpr int64_t kLeastCount = 6;
  constexpr int64_t kContrast = 3;
  constexpr int64_t kMostAbove = 2;
  std::ranges::sort(widths);
  const auto count = [&](double low, double high) {
    return std::ranges::upper_bound(widths, high) - std::ranges::lower_bound(widths, low);
  };
  for (auto top = widths.rbegin(); top != widths.rend(); ++top) {
    if (count(*top * kNearby, HUGE_VAL) > kMostAbove) break;
    const int64_t peak = count(*top / kPeakSpan, *top);
    const int64_t around = count(*top / kNearby, *top * kNearby) - peak;
    if (peak >= kLeastCount + kContrast * around) return top[peak / 2];
  }
  return 0;
}

double lower_median(std::vector<double> values) {
  // Not the mean of the middle two, which may belong to different placements.
  std::ranges::sort(values);
  return values.empty() ? 0 : values[(values.size() - 1) / 2];
}

}  // namespace

Path QuietStandard::file_for(int threads) {
  return cache_directory() / "quiet" /
         fmt::format("{}_{}_threads", this_machine().fingerprint, threads);
}

QuietStandard::QuietStandard(Path file) : file_(std::move(file)) {
  // A width that has not been seen for so long belongs to other hardware or firmware.
  constexpr int64_t kForgottenSeconds = 30 * 24 * 3600;
  std::ifstream stream(file_);
  for (std::string line; std::getline(stream, line);) {
    std::istringstream words(line);
    std::string kind;
    words >> kind;
    int threads = 0;
    Width width;
    if (kind == "width" && words >> threads >> width.quiet >> width.confirmed &&
        std::time(nullptr) - width.confirmed < kForgottenSeconds) {
      widths_[threads] = width;
    }
    if (kind == "latencies") latencies_.assign(std::istream_iterator<double>(words), {});
  }
  find_usual_latency();
}

QuietStandard::~QuietStandard() {
  if (file_.empty() || (widths_.empty() && latencies_.empty())) return;
  std::string text;
  for (const auto& [threads, width] : widths_) {
    text += fmt::format("width {} {:.4g} {}\n", threads, width.quiet, width.confirmed);
  }
  text += "latencies";
  for (const double latency : latencies_) text += fmt::format(" {:.3g}", latency);
  try {
    replace_file(file_, text + '\n');
  } catch (const Error&) {
    // Without a cache, each run learns it anew.
  }
}

void QuietStandard::learn_widths(std::span<const Sample> samples) {
  constexpr size_t kRemembered = 400;
  for (const Sample& sample : samples) {
    if (sample.threads == 0) continue;
    std::deque<double>& recent = widths_[sample.threads].recent;
    recent.push_back(sample.issue_width);
    if (recent.size() > kRemembered) recent.pop_front();
  }
  for (auto& [threads, width] : widths_) {
    const double highest = peak_width({width.recent.begin(), width.recent.end()});
    // It never falls, or a long busy spell could become the standard.
    if (highest == 0 || highest < kQuietShareOfWidth * width.quiet) continue;
    if (kQuietShareOfWidth * highest > width.quiet) width.quiet = highest;
    width.confirmed = std::time(nullptr);
  }
}

void QuietStandard::learn_placement(double core_latency) {
  constexpr size_t kRemembered = 999;  // About half a minute of measuring.
  if (core_latency <= 0) return;
  latencies_.push_back(core_latency);
  if (latencies_.size() > kRemembered) latencies_.pop_front();
  find_usual_latency();
}

void QuietStandard::find_usual_latency() {
  if (latencies_.empty()) return;
  // The shortest that is not rare, because cores can be drawn together but not driven apart.
  std::vector<double> seen(latencies_.begin(), latencies_.end());
  std::ranges::sort(seen);
  const double near = seen[seen.size() / 8];
  std::erase_if(seen, [near](double latency) { return placements_differ(latency, near); });
  usual_latency_ = lower_median(std::move(seen));
}

double QuietStandard::issue_width(int threads) const {
  // A thread count without a width of its own takes that of the next lower count.
  double quiet = 0;
  for (const auto& [count, width] : widths_) {
    if (width.quiet > 0 && (count <= threads || quiet == 0)) quiet = width.quiet;
  }
  return quiet;
}

bool QuietStandard::is_busy(const Sample& sample) const {
  const double quiet = issue_width(sample.threads);
  return sample.threads > 0 && (quiet == 0 || sample.issue_width < kQuietShareOfWidth * quiet);
}

Disturbance QuietStandard::disturbance_of(const Sample& sample, double usual_latency) const {
  if (sample.lost_share > kMostLostShare) return Disturbance::lost_time;
  if (is_busy(sample)) return Disturbance::busy_core;
  return placements_differ(sample.core_latency, usual_latency) ? Disturbance::moved_cores
                                                               : Disturbance::none;
}

double median_core_latency(const Rounds& rounds) {
  std::vector<double> latencies;
  for (const std::vector<Sample>& round : rounds) {
    for (const Sample& sample : round) {
      if (sample.core_latency > 0) latencies.push_back(sample.core_latency);
    }
  }
  return lower_median(std::move(latencies));
}

}  // namespace kb
