#pragma once

#include <cstdint>
#include <vector>

#include "problems/problem.h"

namespace kb {

// The plain products that a problem consists of: the members of its batch, or its groups that are
// not empty.
class Products {
 public:
  struct Product {
    int64_t rows;
    int64_t first_row;  // Of A and C; 0 in a batch.
    int64_t matrix;     // Which of the batch, or which B.
    // Where its matrices begin, in bytes from the start of each operand.
    int64_t a;
    int64_t b;
    int64_t c;
  };

  explicit Products(const Problem& problem)
      : a_(problem.a_view()), b_(problem.b_view()), c_(problem.c_view()) {
    for (int64_t group = 0, row = 0; const int64_t rows : problem.groups) {
      if (rows > 0) groups_.push_back(product(rows, row, group));
      ++group;
      row += rows;
    }
  }

  int64_t size() const { return groups_.empty() ? c_.matrices : std::ssize(groups_); }
  Product operator[](int64_t i) const {
    return groups_.empty() ? product(c_.rows, 0, i) : groups_[i];
  }

 private:
  Product product(int64_t rows, int64_t row, int64_t matrix) const {
    return {rows,
            row,
            matrix,
            a_.offset(matrix, row, 0),
            b_.offset(matrix, 0, 0),
            c_.offset(matrix, row, 0)};
  }

  View a_;
  View b_;
  View c_;
  std::vector<Product> groups_;
};

}  // namespace kb
