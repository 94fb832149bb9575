#pragma once

#include <cstdint>
#include <vector>

#include "formats/view.h"
#include "gemm/kernels/interface.h"

namespace kb::gemm {

// A piece of the product, in elements.
struct Extent {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

// A or B, seen as lines x K. So B is given as its transpose, and the two can change roles.
struct Factor : View {
  bool cold = false;      // It is in no cache when a call begins.
  bool constant = false;  // It may be packed before the calls.

  bool along_k() const { return !transposed; }
};

// Rows of A and C that have a B of their own.
struct Group {
  int64_t matrix;
  int64_t first;
  int64_t lines;
};

// What the engine computes: for each matrix of C, or each group, update(A B, C).
struct Product {
  Factor a;
  Factor b;
  View c;
  Update update;
  std::vector<Group> groups;  // Without the empty ones.
  bool swapped = false;       // It stands for the transpose of the caller's product: A and B have
                              // changed roles, groups are of columns, and the bias is by row.

  // Of the largest group, if there are groups.
  Extent size() const;
  int64_t count() const { return groups.empty() ? c.matrices : std::ssize(groups); }
  Extent size_of(const Group& group) const;

  bool has_bias() const;
  bool starts_with_bias() const;
  bool ends_with_relu() const;
  bool is_scaled() const { return update.alpha != 1 || update.beta != 0; }

  // That are read or written for the same piece of several products.
  double bytes_in(int64_t products, const Extent& piece) const;
  double bytes() const;

  // The same product in the form that is quickest to compute, with A and B swapped or not.
  Product oriented(bool swap) const;
};

std::vector<Group> groups_of(const std::vector<int64_t>& rows);

}  // namespace kb::gemm
