#pragma once

#include <cfenv>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "check/operand_pool.h"
#include "check/output.h"

namespace kb {

// A GEMM, its operands in memory and their known product, with the steps that every check is made
// of. All but run() are for use in the default floating-point mode, with the kernel's swapped out
// into `kernel_mode`.
class Harness {
 public:
  Harness(const Problem& problem, Gemm& gemm, int64_t seed, std::span<const int> cpus,
          Eviction eviction, std::fenv_t& kernel_mode);

  const Problem& problem() const { return data_.problem(); }
  const TestData& data() const { return data_; }
  OperandPool& pool() { return pool_; }
  const OperandPool& pool() const { return pool_; }
  std::span<std::byte> c() const { return pool_.region(OperandPool::kC).bytes; }
  bool works_in_place() const { return gemm_.works_in_place(); }
  std::string note() const;  // On what the operands cannot show, or do to the time.

  // The operands. Changes reach the kernel with the next load().
  void fill();
  void reset_c();
  void draw_again();  // Other values with other periods, to be filled in.
  void keep_first_copy();
  void mark_weights_changed() { weights_are_loaded_ = false; }
  // Whether a line of it can change without repacking the weights or warming their copies.
  bool is_cheap_to_change(Input input) const;
  enum class Change {
    both,         // Negates a line of each input that is cheap to change,
    longer,       // or of the one of those that has more lines;
    same_values,  // or rewrites such a line as it is.
    weights_too,  // Negates a line of each input, even if it is constant.
  };
  void change_lines(Change change);
  void change_lines();  // Both and the longer in turn, for the other may have only one line.
  void load();

  // Calls. These return their seconds. With a beta, they reset C as often as it takes to keep it in
  // range, which is not counted.
  double run(int64_t calls);
  double call(const std::function<double()>& make_call = {});  // Loads, calls once and fetches.
  void fetch() { gemm_.fetch(); }
  int64_t calls_since_load() const { return calls_since_load_; }
  double fastest_call() const { return fastest_call_; }
  double fastest_call_on_new_values() const { return fastest_call_on_new_values_; }
  bool can_call_before(double deadline) const;
  // Whether no output has been right since constant weights were handed over anew.
  bool may_use_old_weights() const { return may_use_old_weights_; }

  // Outputs, of every copy that a call has reached since load().
  Output output(int64_t copy = 0) const;
  bool output_is_right() const { return !first_wrong_output(); }
  bool has_unchecked_output() const { return calls_since_load_ > calls_checked_; }
  double check_output();  // Throws WrongOutput. Returns the first copy's RMS error.
  // The same, if a few elements show a fault.
  void check_changed_lines() const { check_lines(changed_lines_); }
  // The inputs whose last change C does not reflect, if that alone is wrong with it.
  std::vector<Input> ignored_changes();
  std::string hash_of_c() const;
  bool c_changes_within(double seconds);

 private:
  double run_within_range(int64_t calls);
  void restart_from_reset_c();
  void check_lines(const std::vector<TestData::Line>& lines) const;
  std::optional<Output> first_wrong_output(double* rms_error = nullptr) const;

  Gemm& gemm_;
  std::fenv_t& kernel_mode_;
  TestData data_;
  OperandPool pool_;
  Random random_;
  int64_t changes_ = 0;
  std::vector<TestData::Line> changed_lines_;
  bool values_are_new_ = true;
  bool is_loaded_ = false;  // The kernel knows where the copies lie.
  bool weights_are_loaded_ = false;
  bool has_been_right_ = false;
  bool may_use_old_weights_ = false;
  bool c_is_reset_ = false;
  int64_t calls_since_load_ = 0;
  int64_t calls_checked_ = 0;
  double fastest_call_ = HUGE_VAL;
  double fastest_call_on_new_values_ = HUGE_VAL;
  std::optional<double> clock_seconds_;  // What a run of no calls measures.
};

}  // namespace kb
