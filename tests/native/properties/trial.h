#pragma once

#include <random>
#include <string>

#include "reference.h"

namespace kb::native {

enum class Data {
  random,     // Full mantissas, or the whole range of i8.
  ties,       // Small whole numbers: sums are exact, so narrowing must be exact too, ties included.
  extremes,   // Infinities and NaN among random values; for i8, only -128 and 127.
  subnormal,  // Like `ties`, scaled so that f16 operands and results are subnormal.
};

// One product with its operands and the right answer, on which plans are tried.
class Trial {
 public:
  Trial(const Product& product, Data data, std::mt19937_64& random);

  // Empty if the plan gives the right result twice running; otherwise, what is wrong.
  std::string fault_of(const Plan& plan) const;

 private:
  bool accepts(const Expected& expected, double result) const;

  Product product_;
  Data data_;
  Element sum_type_;
  GuardedBuffer a_;
  GuardedBuffer b_;
  GuardedBuffer c_;
  GuardedBuffer bias_;
  std::vector<Expected> expected_;
  std::vector<char> nearest_;  // The expected values as C would hold them.
};

}  // namespace kb::native
