#include "check/diagnosis.h"

#include <algorithm>

#include "check/misreading.h"
#include "check/overread.h"
#include "support/process.h"

namespace kb {
namespace {

constexpr double kLateWriteSeconds = 0.1;

std::string cause_in_changes(Harness& harness) {
  const std::vector<Input> inputs = harness.ignored_changes();
  if (inputs.empty()) return "";
  const char* const names = inputs.size() > 1 ? "A and B" : inputs[0] == Input::a ? "A" : "B";
  if (inputs.size() == 1 && harness.problem().input(inputs[0]).constant) {
    return fmt::format(
        "the kernel keeps its old weights when given new ones, and missed a change of {}", names);
  }
  return fmt::format(
      "the kernel keeps a result or a packed operand from an earlier call, and missed a change of "
      "{}",
      names);
}

std::string misreading_in(const Harness& harness) {
  return find_misreading(harness.output(), harness.pool().copies()[0]);
}

// Puts zeros in place of an input's filler, and says whether it has any.
bool clear_filler(Harness& harness, Input input) {
  const Problem& problem = harness.problem();
  const View view = problem.view(input);
  std::byte* row = harness.pool().region(OperandPool::slot_of(input)).bytes.data();
  bool has_filler = false;
  for (int64_t matrix = 0; matrix < view.matrices; ++matrix) {
    const bool is_unused =
        input == Input::b && !problem.groups.empty() && problem.groups[matrix] == 0;
    if (!is_unused && view.padding == 0) {
      row += view.bytes() / view.matrices;
      continue;
    }
    has_filler = true;
    for (int64_t i = 0; i < view.stored_rows(); ++i) {
      std::byte* const values_end =
          row + view.format.bytes_of(is_unused ? 0 : view.stored_columns());
      row += view.format.bytes_of(view.leading_dimension());
      std::fill(values_end, row, std::byte{0});
    }
  }
  return has_filler;
}

// Calls without the NaN in the padding and in empty groups, which hides where it came from.
std::string cause_in_filler(Harness& harness, double deadline) {
  const Problem& p = harness.problem();
  if (p.a.padding == 0 && p.b.padding == 0 && p.groups.empty()) return "";
  std::string cause;
  for (const std::vector<Input>& inputs :
       {std::vector{Input::a}, std::vector{Input::b}, std::vector{Input::a, Input::b}}) {
    if (!cause.empty() || !harness.can_call_before(deadline)) break;
    if (std::ranges::all_of(inputs, [&](Input input) { return clear_filler(harness, input); })) {
      harness.reset_c();
      harness.mark_weights_changed();
      harness.call();
      const char* const place = inputs.size() > 1       ? "the padding of A and B"
                                : inputs[0] == Input::a ? "the padding of A"
                                : p.groups.empty()      ? "the padding of B"
                                : p.b.padding == 0      ? "an empty group's B"
                                                   : "the padding of B, or an empty group's B,";
      cause = harness.output_is_right() ? fmt::format("the kernel lets {} reach C", place)
                                        : misreading_in(harness);
    }
    harness.fill();
  }
  return cause;
}

// Calls on the same inputs, with other contents in C.
std::string cause_in_c(Harness& harness, double deadline) {
  const auto right_when_called = [&] {
    harness.call();
    return harness.output_is_right();
  };
  if (!harness.can_call_before(deadline)) return "";
  // With a beta, each call starts from the reset values all the same.
  if (harness.problem().beta == 0) std::ranges::fill(harness.c(), std::byte{0});
  if (!right_when_called()) return "";
  const bool right_on_its_own_result = right_when_called();
  // Twice, or a fault that comes at random would often be put down to the reset values.
  for (int attempt = 0; attempt < 2; ++attempt) {
    harness.reset_c();
    if (!right_when_called()) continue;
    return harness.c_changes_within(kLateWriteSeconds) ? kWritesLate
                                                       : "the kernel is wrong in some calls only";
  }
  if (harness.problem().beta != 0) return "the kernel is wrong in some calls only";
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
  std::string cause = misreading_in(harness);
  if (!cause.empty()) return cause;
  if (harness.c_changes_within(kLateWriteSeconds) || harness.output_is_right()) return kWritesLate;
  harness.pool().check_guards();
  harness.pool().check_inputs(harness.data());
  cause = cause_in_changes(harness);
  if (!cause.empty()) return cause;
  const bool may_use_old_weights = harness.may_use_old_weights();
  // Well within the time that a worker is given for one call.
  const double deadline = monotonic_seconds() + 0.4 + std::min(3 * harness.fastest_call(), 3.0);
  harness.keep_first_copy();
  cause = cause_in_c(harness, deadline);
  if (cause.empty()) cause = cause_in_filler(harness, deadline);
  if (cause.empty() && harness.works_in_place()) cause = cause_outside_inputs(harness, deadline);
  if (!cause.empty() || !may_use_old_weights) return cause;
  return "the kernel was right until it was given new weights";
}

}  // namespace kb
