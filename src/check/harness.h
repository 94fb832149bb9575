#pragma once

#include <cfenv>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "check/operand_pool.h"
#include "check/test_data.h"

namespace kb {

// A GEMM, its operands in memory and their known product, with the steps that every check is made
// of. All but run() are for use in the default floating-point mode, with the kernel's swapped out
// into `kernel_mode`.
class Harness {
 public:
  Harness(const Problem& problem, Gemm& gemm, int64_t seed, std::span<const int> cpus,
          int64_t cache_bytes, std::fenv_t& kernel_mode);

  const Problem& problem() const { return problem_; }
  const TestData& data() const { return data_; }
  OperandPool& pool() { return pool_; }
  const OperandPool& pool() const { return pool_; }
  std::span<std::byte> c() const { return pool_.region(OperandPool::kC).bytes; }
  bool works_in_place() const { return gemm_.works_in_place(); }

  // The operands. Changes reach the kernel with the next load().
  void fill() { pool_.fill(data_); }
  void poison() { data_.poison(c().data()); }
  void draw_again();  // Other values with other periods, to be filled in.
  // Negates a line of each input, or of the one that has more lines. There must be one copy.
  enum class Change { both, longer, same_values };  // The last rewrites a line as it is.
  void change_lines(Change change);
  void change_lines();  // Both and the longer in turn, for the other may have only one line.
  void load();

  // Calls. These return their seconds.
  double run(int64_t calls);
  double call(const std::function<double()>& make_call = {});  // Loads, calls once and fetches.
  void fetch() { gemm_.fetch(); }
  int64_t calls_since_load() const { return calls_since_load_; }
  double fastest_call() const { return fastest_call_; }
  double fastest_call_on_new_values() const { return fastest_call_on_new_values_; }
  bool can_call_before(double deadline) const;

  // Outputs, of every copy that a call has reached since load().
  bool output_is_right() const { return first_wrong_copy() == nullptr; }
  bool has_unchecked_output() const { return calls_since_load_ > calls_checked_; }
  double check_output();  // Throws WrongOutput. Returns the first copy's RMS error.
  // The same, if a few elements show a fault.
  void check_changed_lines() const { check_lines(changed_lines_); }
  // The inputs whose last change C does not reflect, if that alone is wrong with it; or nothing.
  std::string ignored_changes();
  std::string hash_of_c() const;
  bool c_changes_within(double seconds);

 private:
  void check_lines(const std::vector<TestData::Line>& lines) const;
  const Operands* first_wrong_copy(double* rms_error = nullptr) const;

  Problem problem_;
  Gemm& gemm_;
  std::fenv_t& kernel_mode_;
  TestData data_;
  OperandPool pool_;
  Random random_;
  int64_t changes_ = 0;
  std::vector<TestData::Line> changed_lines_;
  bool values_are_new_ = true;
  int64_t calls_since_load_ = 0;
  int64_t calls_checked_ = 0;
  double fastest_call_ = HUGE_VAL;
  double fastest_call_on_new_values_ = HUGE_VAL;
};

}  // namespace kb
