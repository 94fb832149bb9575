#pragma once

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

// The random operands of one problem, and the knowledge of what their product must be.
class TestData {
 public:
  // The work is shared among `cpus`.
  TestData(const Problem& problem, const GemmFacts& facts, int64_t seed, std::span<const int> cpus);

  // An upper bound on the memory that this takes, besides the operands themselves.
  static int64_t bytes_needed(const Problem& problem);

  // Says so if the backend's limits narrowed the operands' range.
  std::string note() const;

  void fill(std::byte* a, std::byte* b, std::byte* bias) const;
  // Makes every element wrong, so that one left unwritten fails.
  void poison(std::byte* c) const;

  // These throw WrongResult.
  void check_inputs(const Operands& operands) const;
  double check_output(const void* c) const;  // Returns the RMS error.

 private:
  template <class Visit>
  void for_each_kind_of_row(Visit visit) const;
  void check_unchanged(const char* name, const Factor& factor, const void* operand) const;
  [[noreturn]] void report_wrong_output(const void* c) const;
  const Expected& expected_at(int64_t row, int64_t column) const;

  Problem problem_;
  std::span<const int> cpus_;
  Random random_;
  Factor a_;
  Factor b_;
  std::vector<std::byte> bias_;
  std::vector<Expected> expected_;
};

int64_t bias_bytes(const Problem& problem);

}  // namespace kb
