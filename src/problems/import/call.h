#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "problems/problem.h"

namespace kb {

// Ways in which the problem that we measure differs from the call in the file.
enum class Approximation {
  factors,
  strides,
  broadcast,
  own_layout,
  routing,
  unlike_groups,
  signedness,
  result_type,
  compute_type,
  bias,
  post_ops,
  scales,
  zero_points,
  count_
};

std::string_view describe(Approximation way);

// Makes 1 of an alpha or a beta that `dtype` cannot take, and returns whether there was one.
bool approximate_factors(Problem& problem, Dtype dtype);

// Where one operand of a call lies, in elements.
struct Strides {
  double stored_rows;
  double stored_columns;
  double row;                    // The leading dimension; less than a stored row if not stated.
  std::optional<double> matrix;  // Of a batch that has one.
};

// One GEMM as a file records it.
struct Call {
  Problem problem;  // Its types follow from the three names below, or stay open without them.
  std::string_view a_type;
  std::string_view b_type;
  std::string_view c_type;
  std::string_view tag;  // The file's stem if empty.
  int64_t count = 1;
  std::optional<int64_t> layers;     // If the file says.
  std::string_view weights_address;  // Likewise. It tells one layer from another.
  uint32_t approximations = 0;

  void approximate(Approximation way, bool applies = true) {
    approximations |= static_cast<uint32_t>(applies) << static_cast<int>(way);
  }
  void set_strides(Operand& operand, const Strides& strides);

  // A column-major C = op(A) op(B) is, byte for byte, the row-major C' = op(B)' op(A)'. Frameworks
  // that call such a library pass their weights as its A, so they end up in B, as usual.
  void swap_operands();
  // A result stored transposed is the plain result of the transposed product.
  void transpose_result();

  // Leaves of the strides and the packing what a Problem can have.
  void approximate_storage();
};

}  // namespace kb
