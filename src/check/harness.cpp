#include "check/harness.h"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "check/float_mode.h"
#include "support/hash.h"
#include "support/process.h"

namespace kb {

Harness::Harness(const Problem& problem, Gemm& gemm, int64_t seed, std::span<const int> cpus,
                 int64_t cache_bytes, std::fenv_t& kernel_mode)
    : problem_(problem),
      gemm_(gemm),
      kernel_mode_(kernel_mode),
      data_(problem, gemm.facts, seed, cpus),
      pool_(problem, cache_bytes),
      random_(~seed) {
  fill();
}

void Harness::draw_again() {
  data_.draw_again();
  changed_lines_.clear();
  values_are_new_ = true;
}

void Harness::change_lines(Change change) {
  changed_lines_.clear();
  for (const bool of_b : {false, true}) {
    if (change != Change::both && of_b != (problem_.n >= problem_.m)) continue;
    const auto lines = static_cast<uint64_t>(problem_.batch * (of_b ? problem_.n : problem_.m));
    const TestData::Line line{of_b, static_cast<int64_t>(random_.next() % lines)};
    if (change != Change::same_values) data_.negate(line);
    data_.write_line(line, pool_.region(of_b ? OperandPool::kB : OperandPool::kA).bytes.data());
    changed_lines_.push_back(line);
  }
  values_are_new_ |= change != Change::same_values;
}

void Harness::change_lines() { change_lines(changes_++ % 2 == 0 ? Change::both : Change::longer); }

void Harness::load() {
  gemm_.load(pool_.copies());
  calls_since_load_ = calls_checked_ = 0;
}

double Harness::run(int64_t calls) {
  const double seconds = gemm_.run(calls);
  calls_since_load_ += calls;
  fastest_call_ = std::min(fastest_call_, seconds / static_cast<double>(calls));
  if (std::exchange(values_are_new_, false)) {
    fastest_call_on_new_values_ = std::min(fastest_call_on_new_values_, seconds);
  }
  return seconds;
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

const Operands* Harness::first_wrong_copy(double* rms_error) const {
  const std::span<const Operands> copies = pool_.copies();
  const std::optional<double> error = data_.rms_error_if_right(copies[0].c);
  if (!error) return copies.data();
  if (rms_error != nullptr) *rms_error = *error;
  for (int64_t i = 1; i < std::min(calls_since_load_, std::ssize(copies)); ++i) {
    const bool same = std::memcmp(copies[i].c, copies[0].c, problem_.c_view().bytes()) == 0;
    if (!same && !data_.rms_error_if_right(copies[i].c)) return &copies[i];
  }
  return nullptr;
}

double Harness::check_output() {
  calls_checked_ = calls_since_load_;
  // What is computed last comes first, before a thread that the kernel did not wait for gets there.
  check_lines({{false, problem_.batch * problem_.m - 1}, {true, problem_.batch * problem_.n - 1}});
  double rms_error = 0;
  if (const Operands* const wrong = first_wrong_copy(&rms_error)) {
    data_.report_wrong_output(wrong->c);
  }
  return rms_error;
}

void Harness::check_lines(const std::vector<TestData::Line>& lines) const {
  for (const TestData::Line& line : lines) {
    if (!data_.looks_right(line, c().data())) data_.report_wrong_output(c().data());
  }
}

std::string Harness::ignored_changes() {
  const auto right_without = [&](const std::vector<TestData::Line>& lines) {
    for (const TestData::Line& line : lines) data_.negate(line);
    const bool right = output_is_right();
    for (const TestData::Line& line : lines) data_.negate(line);
    return right;
  };
  for (const TestData::Line& line : changed_lines_) {
    if (right_without({line})) return line.of_b ? "B" : "A";
  }
  return changed_lines_.size() > 1 && right_without(changed_lines_) ? "A and B" : "";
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
