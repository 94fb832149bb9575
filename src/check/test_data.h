#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "check/factor.h"
#include "check/reference.h"

namespace kb {

// A backend did something other than compute the product. The message locates the fault.
class WrongResult : public Error {
  using Error::Error;
};

// C is not the product. The cause is yet to be found.
class WrongOutput : public WrongResult {
  using WrongResult::WrongResult;
};

inline constexpr const char* kWritesLate = "the kernel still writes to C after it has returned";

// The random operands of one problem, and the knowledge of what their product must be.
class TestData {
 public:
  // A row of op(A) or a column of op(B), numbered through the batch.
  struct Line {
    bool of_b;
    int64_t index;
  };

  // The work is shared among `cpus`.
  TestData(const Problem& problem, const GemmFacts& facts, int64_t seed, std::span<const int> cpus);

  // An upper bound on the memory that this takes, besides the operands themselves.
  static int64_t bytes_needed(const Problem& problem);

  // Says so if the backend's limits narrowed the operands' range.
  std::string note() const;

  // Other values, with other periods than the first.
  void draw_again();
  void negate(Line line) { (line.of_b ? b_ : a_)->negate(line.index); }

  void fill(std::byte* a, std::byte* b, std::byte* bias) const;
  void write_line(Line line, std::byte* operand) const;
  // Makes every element wrong, so that one left unwritten fails.
  void poison(std::byte* c) const;

  // Elements of C. Rows are numbered through the batch.
  double found_at(const void* c, int64_t row, int64_t column) const;
  const Expected& expected_at(int64_t row, int64_t column) const;
  // Elements with the same number are sums of the same products, but for their sign.
  int64_t sum_number(int64_t row, int64_t column) const;

  std::optional<double> rms_error_if_right(const void* c) const;
  bool looks_right(Line line, const void* c) const;  // By a few of the elements that it reaches.

  // These throw WrongResult.
  void check_inputs(const Operands& operands) const;
  [[noreturn]] void report_wrong_output(const void* c) const;

 private:
  void draw(int64_t row_period, int64_t column_period);
  template <class Visit>
  void for_each_kind_of_row(Visit visit) const;
  int64_t kind_of_column(int64_t row, int64_t column) const;
  bool is_right_at(const void* c, int64_t row, int64_t column) const;
  void check_unchanged(const char* name, const Factor& factor, const void* operand) const;

  Problem problem_;
  GemmFacts facts_;
  std::span<const int> cpus_;
  Random random_;
  std::optional<Factor> a_;
  std::optional<Factor> b_;
  std::vector<std::byte> bias_;
  std::vector<Expected> expected_;
};

int64_t bias_bytes(const Problem& problem);

}  // namespace kb
