#pragma once

#include <optional>

#include "check/test_data.h"

namespace kb {

// C is not the product. The cause is yet to be found.
class WrongOutput : public WrongResult {
  using WrongResult::WrongResult;
};

inline constexpr const char* kWritesLate = "the kernel still writes to C after it has returned";

bool is_within(double found, Expected expected, Format result);

// One copy of C, held against what it must be so many calls after it was reset.
class Output {
 public:
  using Element = TestData::Element;

  Output(const TestData& data, const void* c, int64_t calls = 1)
      : data_(data), view_(data.problem().c_view()), c_(c), calls_(calls) {}

  const TestData& data() const { return data_; }
  const void* c() const { return c_; }
  int64_t calls() const { return calls_; }

  double found_at(Element at) const;
  Expected expected_at(Element at) const;
  bool is_right_at(Element at) const {
    return is_within(found_at(at), expected_at(at), view_.format);
  }

  // After many calls, it has the time to follow only some values. The rest must be finite.
  std::optional<double> rms_error_if_right() const;
  bool looks_right(TestData::Line line) const;  // By a few of the elements that it reaches.
  [[noreturn]] void report_fault() const;       // Throws WrongResult.

 private:
  std::string fault_at(Element at) const;

  const TestData& data_;
  View view_;
  const void* c_;
  int64_t calls_;
};

}  // namespace kb
