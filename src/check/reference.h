#pragma once

#include <vector>

#include "check/expected.h"
#include "check/factor.h"

namespace kb {

// What C must hold, for each kind of row and kind of column.
class Reference {
 public:
  // `bias` has a value for each random line of B. `c` has one for each pair of random lines, A's
  // first, or none if beta is 0. The problem and the facts must outlive this.
  Reference(const Problem& problem, const GemmFacts& facts, const Factor& a, const Factor& b,
            std::vector<double> bias, std::vector<double> c);

  int64_t row_kinds() const { return 2 * std::ssize(a_.totals); }
  int64_t column_kinds() const { return 2 * std::ssize(b_.totals); }
  Terms terms(int64_t row_kind, int64_t column_kind) const;
  Expected expected(int64_t row_kind, int64_t column_kind, int64_t calls) const;
  // The same for all, row kinds first. Following one entry through one call is a step. Entries
  // for which `most_steps` do not suffice accept any finite value.
  const std::vector<Expected>& table(int64_t calls = 1, int64_t most_steps = INT64_MAX) const;

 private:
  struct Lines {
    double opposite_of_zero;
    std::vector<double> totals;  // Of each random line.
  };
  struct LaterTable {
    int64_t calls = 0;
    int64_t stride = 0;
    std::vector<Expected> table;
  };

  void multiply(const Factor& a, const Factor& b);

  const Problem& problem_;
  const GemmFacts& facts_;
  Lines a_;
  Lines b_;
  std::vector<long double> products_;  // Of each random line of A with each of B.
  std::vector<double> magnitudes_;     // The same, of absolute values.
  std::vector<double> bias_;
  std::vector<double> c_;
  std::vector<Expected> after_one_call_;
  mutable LaterTable later_;  // The last one, as the copies of a cold run ask for it in turn.
};

}  // namespace kb
