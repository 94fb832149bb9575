#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "problems/problem.h"

// A spreadsheet's total has the sums of M, N and K, which make no problem.
namespace kb {

// Whether a cell in lower case says so, in one of the commoner languages.
bool says_total(std::string_view cell);

// Finds a total under any other name: it has nothing but the sums, where the row above says more.
class RunningTotal {
 public:
  // Called for each row, in order. `is_bare`: it has no type or layout.
  bool is_reached_by(const Problem& row, bool is_bare);

 private:
  std::array<double, 3> sums_{};
  int64_t rows_ = 0;
  bool was_bare_ = false;
};

}  // namespace kb
