#include "check/checked_gemm.h"

#include "backends/registry.h"
#include "check/diagnosis.h"
#include "check/overread.h"
#include "check/repeats.h"
#include "support/process.h"

namespace kb {

CheckedGemm::CheckedGemm(const Problem& problem, Gemm& gemm, const Settings& settings)
    : thorough_(settings.thorough),
      must_read_in_bounds_(find_backend_kind(settings.backend).must_read_in_bounds),
      rounding_(problem) {
  as_checker([&] {
    harness_.emplace(problem, gemm, settings.seed, settings.cpus, settings.eviction,
                     other_float_mode_);
    pool_bytes_ = harness_->pool().bytes_in_use();
  });
}

int64_t CheckedGemm::other_bytes_needed(const Problem& problem) {
  // Only short calls are repeated, and those cannot write a large C.
  const int64_t copies_of_c = 2 * std::min<int64_t>(problem.c_view().bytes(), 16 << 20);
  return TestData::bytes_needed(problem) + copies_of_c;
}

CheckedGemm::Outcome CheckedGemm::first_call(const TimedCall& timed_call) {
  as_checker([&] {
    harness_->call(off_the_clock(timed_call));
    rms_error_ = harness_->check_output();
    if (thorough_) rounding_.check(harness_->output());
  });
  return outcome();
}

void CheckedGemm::between_turns() {
  Harness& harness = *harness_;
  // A change would have to travel to a device, or would warm the copies of a cold run.
  if (!harness.works_in_place() || harness.calls_since_load() == 0) return;
  if (!harness.is_cheap_to_change(Input::a) && !harness.is_cheap_to_change(Input::b)) return;
  as_checker([&] {
    harness.check_changed_lines();
    harness.change_lines();
    harness.load();
  });
}

CheckedGemm::Outcome CheckedGemm::last_call(const TimedCall& timed_call) {
  Harness& harness = *harness_;
  as_checker([&] {
    if (harness.has_unchecked_output()) {
      harness.fetch();
      harness.check_output();
    }
    harness.pool().check_guards();
    harness.pool().check_inputs(harness.data());
    harness.keep_first_copy();

    if (thorough_ && !can_spare_calls()) {
      // The one call that is left has to show all that it can.
      harness.draw_again();
      check_reads({{Region::Side::after}}, off_the_clock(timed_call));
      rounding_.check(harness.output());
    } else {
      harness.problem().has_constant_weights() ? harness.change_lines(Harness::Change::weights_too)
                                               : harness.change_lines();
      harness.reset_c();
      harness.call(off_the_clock(timed_call));
      harness.check_output();
      harness.pool().check_guards();
      if (thorough_) check_short_calls();
    }
    if (thorough_) check_no_work_is_skipped(harness);
  });
  return outcome();
}

bool CheckedGemm::can_spare_calls() const {
  constexpr double kShortSeconds = 2e-3;
  // A power of the magnitude hides a negated line. Only a call of its own, on new values at the
  // same addresses, can then show that an operand was kept.
  const Epilogue& epilogue = harness_->problem().epilogue;
  const bool hides_signs = !epilogue.empty() && epilogue.front().kind == EpilogueStep::Kind::pow;
  return harness_->fastest_call() < kShortSeconds || hides_signs;
}

void CheckedGemm::check_short_calls() {
  Harness& harness = *harness_;
  check_repeated_calls(harness);
  harness.pool().check_guards();
  harness.pool().check_inputs(harness.data());

  // A small C has too few values to show how they are rounded.
  const double deadline = monotonic_seconds() + 0.1;
  int64_t draws_left = std::min<int64_t>(200, 10'000'000 / harness.problem().bytes());
  do {
    harness.draw_again();
    harness.fill();
    harness.call();
    harness.check_output();
    rounding_.check(harness.output());
  } while (rounding_.needs_more_values() && --draws_left > 0 && harness.can_call_before(deadline));

  if (!harness.works_in_place()) return;
  harness.reset_c();
  if (harness.c_changes_within(1e-3)) throw WrongResult("{}", kWritesLate);
  check_reads({{Region::Side::after, Region::Side::before}}, {});
}

// Fills the operands and checks one call for each side, against inaccessible pages if it can.
void CheckedGemm::check_reads(std::span<const Region::Side> sides, const TimedCall& make_call) {
  Harness& harness = *harness_;
  OverreadSearch search(harness);
  for (const Region::Side side : sides) {
    if (harness.works_in_place()) {
      search.call_against_pages(side, make_call);
    } else {
      harness.fill();
      harness.call(make_call);
    }
    harness.check_output();
  }
  // A row that stays ok is not worth many long calls.
  search.narrow_down(monotonic_seconds() + (must_read_in_bounds_ ? 0.4 : 0.01));
  if (search.note().empty()) return;
  if (must_read_in_bounds_) throw WrongResult("{}", search.note());
  overread_ = search.note() + ", without effect on C";
}

void CheckedGemm::as_checker(const std::function<void()>& work) {
  const SwappedFloatMode default_mode(other_float_mode_);
  const double start = monotonic_seconds();
  try {
    work();
  } catch (const WrongOutput& fault) {
    const std::string cause = find_cause(*harness_);
    throw WrongResult("{}{}{}", cause, cause.empty() ? "" : "; ", fault.what());
  }
  checking_seconds_ += monotonic_seconds() - start;
}

CheckedGemm::TimedCall CheckedGemm::off_the_clock(const TimedCall& timed_call) {
  return [&] {
    const double start = monotonic_seconds();
    const double seconds = timed_call();
    checking_seconds_ -= monotonic_seconds() - start;
    return seconds;
  };
}

CheckedGemm::Outcome CheckedGemm::outcome() const {
  const std::string mode = note_on_float_mode();
  return {rms_error_, overread_ + (overread_.empty() || mode.empty() ? "" : "; ") + mode};
}

}  // namespace kb
