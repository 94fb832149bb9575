#pragma once

#include <random>
#include <string>

#include "gemm/plan.h"
#include "reference.h"

namespace kb::gemm {

enum class Data {
  random,     // Full mantissas, or the whole range of a byte.
  ties,       // Small whole numbers: accumulators are exact, so narrowing must be exact too, ties
              // included.
  extremes,   // Infinities and NaN among random values; for bytes, only the ends of the range.
  subnormal,  // Like `ties`, scaled so that f16 and fp8 operands and results are subnormal.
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
  Format accumulator_;
  GuardedMemory a_;
  GuardedMemory b_;
  GuardedMemory c_;
  GuardedMemory bias_;
  std::vector<Expected> expected_;
  std::vector<char> c_before_;
  std::vector<char> c_after_;  // With the nearest values to those expected.
};

}  // namespace kb::gemm
