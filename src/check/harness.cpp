#include "check/harness.h"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "check/float_mode.h"
#include "support/hash.h"
#include "support/process.h"

namespace kb {
namespace {

// If C stays in range for so many calls, the first after a reset is not timed. It returns C to the
// caches of the kernel's threads.
constexpr int64_t kAffordsWarmUp = 3;

}  // namespace

Harness::Harness(const Problem& problem, Gemm& gemm, int64_t seed, std::span<const int> cpus,
                 Eviction eviction, std::fenv_t& kernel_mode)
    : gemm_(gemm),
      kernel_mode_(kernel_mode),
      data_(problem, gemm.facts, seed, cpus),
      pool_(problem, eviction),
      random_(~seed) {
  fill();
}

std::string Harness::note() const {
  std::string ranges = data_.note();
  if (data_.calls_in_range() >= kAffordsWarmUp || pool_.copies_of(OperandPool::kC) > 1) {
    return ranges;
  }
  return fmt::format("{}{}C is reset before every {}call, as it would overflow", ranges,
                     ranges.empty() ? "" : "; ", data_.calls_in_range() == 1 ? "" : "second ");
}

void Harness::fill() {
  pool_.fill(data_);
  c_is_reset_ = true;
  is_loaded_ = weights_are_loaded_ = false;
}

void Harness::reset_c() {
  pool_.reset_c(data_, data_.cpus());
  c_is_reset_ = true;
}

void Harness::draw_again() {
  data_.draw_again();
  changed_lines_.clear();
  values_are_new_ = true;
}

void Harness::keep_first_copy() {
  if (pool_.copies().size() == 1) return;
  pool_.keep_first_copy();
  is_loaded_ = weights_are_loaded_ = false;
}

bool Harness::is_cheap_to_change(Input input) const {
  return !problem().input(input).constant && pool_.copies_of(OperandPool::slot_of(input)) == 1;
}

void Harness::change_lines(Change change) {
  std::vector inputs{Input::a, Input::b};
  if (change != Change::weights_too) {
    std::erase_if(inputs, [&](Input input) { return !is_cheap_to_change(input); });
  }
  if (inputs.size() == 2 && (change == Change::longer || change == Change::same_values)) {
    inputs = {problem().n >= problem().m ? Input::b : Input::a};
  }
  changed_lines_.clear();
  for (const Input input : inputs) {
    const auto number = static_cast<int64_t>(random_.next() % data_.lines_in_use(input));
    const TestData::Line line = data_.line_in_use(input, number);
    if (change != Change::same_values) data_.negate(line);
    data_.write_line(line, pool_.region(OperandPool::slot_of(input)).bytes.data());
    changed_lines_.push_back(line);
    if (problem().input(input).constant) mark_weights_changed();
  }
  values_are_new_ |= change != Change::same_values;
}

void Harness::change_lines() { change_lines(changes_++ % 2 == 0 ? Change::both : Change::longer); }

void Harness::load() {
  if (problem().beta != 0 && !c_is_reset_) reset_c();
  if (problem().has_constant_weights() && !std::exchange(weights_are_loaded_, true)) {
    const SwappedFloatMode as_the_kernel_left_it(kernel_mode_);
    gemm_.load_weights(pool_.copies());
    may_use_old_weights_ = has_been_right_;
  }
  // A load would return to the first copies, which the last few calls may have left in the cache.
  const bool goes_on = is_loaded_ && works_in_place() && pool_.copies().size() > 1;
  if (!goes_on) gemm_.load(pool_.copies());
  is_loaded_ = true;
  calls_since_load_ = calls_checked_ = 0;
}

double Harness::run(int64_t calls) {
  const double seconds = run_within_range(calls);
  fastest_call_ = std::min(fastest_call_, seconds / static_cast<double>(calls));
  if (std::exchange(values_are_new_, false)) {
    fastest_call_on_new_values_ = std::min(fastest_call_on_new_values_, seconds);
  }
  return seconds;
}

double Harness::run_within_range(int64_t calls) {
  const int64_t most =
      problem().beta == 0 ? INT64_MAX : data_.calls_in_range() * pool_.copies_of(OperandPool::kC);
  double seconds = 0;
  for (int64_t left = calls; left > 0;) {
    if (calls_since_load_ == most) restart_from_reset_c();
    const int64_t count = std::min(left, most - calls_since_load_);
    const double taken = gemm_.run(count);
    // Reading the clock counts once, as it does without resets.
    seconds += left == calls ? taken : std::max(0.0, taken - clock_seconds_.value_or(0));
    left -= count;
    calls_since_load_ += count;
    c_is_reset_ = false;
  }
  return seconds;
}

void Harness::restart_from_reset_c() {
  // On this thread alone: others would take the CPUs from the kernel's.
  pool_.reset_c(data_, {});
  c_is_reset_ = true;
  // A device returns to its first copies, which the upload of all the others evicts.
  if (!works_in_place() && pool_.copies().size() > 1) mark_weights_changed();
  load();
  if (works_in_place() && !clock_seconds_) {
    clock_seconds_ = std::min({gemm_.run(0), gemm_.run(0), gemm_.run(0)});
  }
  if (data_.calls_in_range() < kAffordsWarmUp || pool_.copies_of(OperandPool::kC) > 1) return;
  gemm_.run(1);
  ++calls_since_load_;
}

double Harness::call(const std::function<double()>& make_call) {
  load();
  double seconds = 0;
  {
    const SwappedFloatMode as_the_kernel_left_it(kernel_mode_);
    seconds = make_call ? make_call() : run(1);
  }
  fetch();
  return seconds;
}

bool Harness::can_call_before(double deadline) const {
  return monotonic_seconds() + fastest_call_ < deadline;
}

Output Harness::output(int64_t copy) const {
  const int64_t copies = pool_.copies_of(OperandPool::kC);
  const int64_t calls = problem().beta == 0 ? 1 : (calls_since_load_ - copy - 1) / copies + 1;
  return {data_, pool_.copies()[copy].c, calls};
}

std::optional<Output> Harness::first_wrong_output(double* rms_error) const {
  std::optional<Output> right;
  const int64_t reached =
      std::clamp<int64_t>(calls_since_load_, 1, pool_.copies_of(OperandPool::kC));
  for (int64_t copy = 0; copy < reached; ++copy) {
    const Output next = output(copy);
    if (right && right->calls() == next.calls() &&
        std::memcmp(next.c(), right->c(), c().size()) == 0) {
      continue;
    }
    std::optional<double> error = next.rms_error_if_right();
    // A device may keep C apart from its result, so that every call starts from the same values.
    if (!error && next.calls() > 1 && !works_in_place()) {
      error = Output(data_, next.c()).rms_error_if_right();
    }
    if (!error) return next;
    if (copy == 0 && rms_error != nullptr) *rms_error = *error;
    right.emplace(next);
  }
  return std::nullopt;
}

double Harness::check_output() {
  calls_checked_ = calls_since_load_;
  // What is computed last comes first, before a thread that the kernel did not wait for gets there.
  const auto last_line = [&](Input input) {
    return data_.line_in_use(input, data_.lines_in_use(input) - 1);
  };
  if (works_in_place()) check_lines({last_line(Input::a), last_line(Input::b)});
  double rms_error = 0;
  if (const std::optional<Output> wrong = first_wrong_output(&rms_error)) wrong->report_fault();
  has_been_right_ = true;
  may_use_old_weights_ = false;
  return rms_error;
}

void Harness::check_lines(const std::vector<TestData::Line>& lines) const {
  for (const TestData::Line& line : lines) {
    if (!output().looks_right(line)) output().report_fault();
  }
}

std::vector<Input> Harness::ignored_changes() {
  const auto right_without = [&](const std::vector<TestData::Line>& lines) {
    for (const TestData::Line& line : lines) data_.negate(line);
    const bool right = output_is_right();
    for (const TestData::Line& line : lines) data_.negate(line);
    return right;
  };
  for (const TestData::Line& line : changed_lines_) {
    if (right_without({line})) return {line.input};
  }
  if (changed_lines_.size() > 1 && right_without(changed_lines_)) return {Input::a, Input::b};
  return {};
}

bool Harness::c_changes_within(double seconds) {
  const std::string before = hash_of_c();
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  fetch();
  return hash_of_c() != before;
}

std::string Harness::hash_of_c() const {
  return hash_text({reinterpret_cast<const char*>(c().data()), c().size()});
}

}  // namespace kb
