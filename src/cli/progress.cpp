#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "cli/command.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {

Progress::Progress(std::vector<double> expected_seconds, bool visible)
    : expected_seconds_(std::move(expected_seconds)),
      visible_(visible),
      on_terminal_(visible && isatty(STDERR_FILENO) == 1),
      start_(monotonic_seconds()),
      total_(std::accumulate(expected_seconds_.begin(), expected_seconds_.end(), 0.0)) {}

Progress::~Progress() { erase_bar(); }

void Progress::erase_bar() const {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

double Progress::pace() const {
  constexpr double kPriorSeconds = 2;  // So that one odd step does not set the pace.
  return (monotonic_seconds() - start_ + kPriorSeconds) / (done_ + kPriorSeconds);
}

void Progress::begin_step(const std::string& name) {
  if (!on_terminal_) return;
  constexpr size_t kBarWidth = 20;
  const std::string bar(static_cast<size_t>(kBarWidth * done_ / total_), '#');
  std::string line = fmt::format(
      "[{:-<{}}] {}/{}, {} left  {}", bar, kBarWidth, step_ + 1, expected_seconds_.size(),
      format_duration(std::max(1.0, std::round((total_ - done_) * pace()))), name);
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line = line.substr(0, window.ws_col - 1);  // A wrapped line could not be erased.
  }
  erase_bar();
  std::fputs(line.c_str(), stderr);
}

void Progress::end_step(const std::string& line, bool failed) {
  done_ += expected_seconds_[step_++];
  erase_bar();
  if (visible_ && (failed || !on_terminal_)) {
    tell(fmt::format("[{}/{}] {}", step_, expected_seconds_.size(), line));
  }
}

}  // namespace kb
