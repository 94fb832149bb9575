#include "check/repeats.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

// 256 calls miss a fault that strikes one in 50 with a chance of 0.6%.
int64_t calls_to_check(double call_seconds) {
  constexpr double kShortSeconds = 110e-6;
  const double share = std::min(1.0, kShortSeconds / call_seconds);
  const int64_t calls = std::llround(256 * share * share);
  return calls < 16 ? 0 : calls;  // Too few to be worth their time.
}

bool is_far_slower(double seconds, double other_seconds) {
  return seconds > 3 * other_seconds + 2e-6;
}

}  // namespace

void check_repeated_calls(Harness& harness) {
  constexpr int64_t kCallsPerChange = 32;
  // Reached only on a very busy machine, or where the operands must travel for each call.
  const double deadline = monotonic_seconds() + 0.5;
  const std::span<std::byte> c = harness.c();
  // Copying and comparing bytes is many times faster than resetting and checking.
  std::vector<std::byte> reset;
  std::vector<std::byte> right;
  for (int64_t call = 0;
       call < calls_to_check(harness.fastest_call()) && harness.can_call_before(deadline); ++call) {
    if (call % kCallsPerChange == 0) {
      harness.change_lines();
      harness.reset_c();
      reset.assign(c.begin(), c.end());
      harness.call();
      right.assign(c.begin(), c.end());
      harness.check_output();
    } else {
      std::memcpy(c.data(), reset.data(), c.size());
      harness.call();
      if (std::memcmp(c.data(), right.data(), c.size()) == 0) continue;
      // Products added in another order are right too.
      right.assign(c.begin(), c.end());
      harness.check_output();
    }
    if (std::memcmp(c.data(), right.data(), c.size()) != 0) throw WrongResult("{}", kWritesLate);
  }
}

// Calls on changed and on unchanged inputs are made in random order, and are prepared alike. For a
// kernel that does its work, the chance that the 20 fastest of 48 are all of the second sort is
// under one in a billion, however the machine or the kernel's own speed varies.
void check_no_work_is_skipped(Harness& harness) {
  constexpr size_t kCallsOfEach = 24;
  constexpr size_t kMayBeSlow = 4;
  std::vector changes(kCallsOfEach, Harness::Change::longer);
  changes.resize(2 * kCallsOfEach, Harness::Change::same_values);
  std::ranges::shuffle(changes, std::mt19937());

  double changed = HUGE_VAL;
  std::vector<double> unchanged;
  for (const Harness::Change change : changes) {
    if (!is_far_slower(harness.fastest_call_on_new_values(), harness.fastest_call())) return;
    harness.change_lines(change);
    const double seconds = harness.call();
    harness.check_changed_lines();
    if (change == Harness::Change::same_values) {
      unchanged.push_back(seconds);
    } else {
      changed = std::min(changed, seconds);
    }
    std::ranges::sort(unchanged, std::greater());
    if (unchanged.size() > kMayBeSlow && !is_far_slower(changed, unchanged[kMayBeSlow])) return;
  }
  throw WrongResult(
      "the kernel keeps work from an earlier call: it takes {} on the same inputs as before, and "
      "{} "
      "on new ones",
      format_duration(unchanged[kCallsOfEach / 2]), format_duration(changed));
}

}  // namespace kb
