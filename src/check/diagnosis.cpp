#include "check/diagnosis.h"

#include <algorithm>

#include "check/overread.h"
#include "support/process.h"

namespace kb {
namespace {

constexpr double kLateWriteSeconds = 0.1;

// Calls on the same inputs, with other contents in C.
std::string cause_in_c(Harness& harness, double deadline) {
  const auto right_when_called = [&] {
    harness.call();
    return harness.output_is_right();
  };
  if (!harness.can_call_before(deadline)) return "";
  std::ranges::fill(harness.c(), std::byte{0});
  if (!right_when_called()) return "";
  const bool right_on_its_own_result = right_when_called();
  // Twice, or a fault that comes at random would often be put down to the poison.
  for (int attempt = 0; attempt < 2; ++attempt) {
    harness.poison();
    if (!right_when_called()) continue;
    return harness.c_changes_within(kLateWriteSeconds) ? kWritesLate
                                                       : "the kernel is wrong in some calls only";
  }
  return right_on_its_own_result
             ? "the kernel gives a result that depends on what C held before the call"
             : "the kernel adds to C instead of overwriting it";
}

std::string cause_outside_inputs(Harness& harness, double deadline) {
  OverreadSearch search(harness);
  for (const Region::Side side : {Region::Side::after, Region::Side::before}) {
    if (harness.can_call_before(deadline)) search.call_against_pages(side);
  }
  search.narrow_down(deadline);
  search.search_last_lines(deadline);
  return search.note();
}

}  // namespace

std::string find_cause(Harness& harness) {
  if (harness.c_changes_within(kLateWriteSeconds) || harness.output_is_right()) return kWritesLate;
  harness.pool().check_guards();
  harness.pool().check_inputs(harness.data());
  if (const std::string inputs = harness.ignored_changes(); !inputs.empty()) {
    return "the kernel keeps a result or a packed operand from an earlier call, and missed a "
           "change of " +
           inputs;
  }
  harness.pool().keep_first_copy();
  // Well within the time that a worker is given for one call.
  const double deadline = monotonic_seconds() + 0.4 + std::min(3 * harness.fastest_call(), 3.0);
  std::string cause = cause_in_c(harness, deadline);
  if (!cause.empty() || !harness.works_in_place()) return cause;
  return cause_outside_inputs(harness, deadline);
}

}  // namespace kb
