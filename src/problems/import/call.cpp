#include "problems/import/call.h"

#include <cmath>
#include <utility>

#include "problems/fields.h"

namespace kb {

std::string_view describe(Approximation way) {
  static constexpr std::string_view kTexts[] = {
      "an alpha or a beta that does not suit the type is taken as 1",
      "strides other than a leading dimension are taken as dense",
      "an operand shared by part of the batch, or beside another, is taken as one for each product",
      "an operand other than the weights in the library's own layout is taken as plain",
      "groups of random sizes are taken as even",
      "the members of a grouped call that differ in more than M are taken as separate calls",
      "an unsigned B is taken as signed",
      "the result is taken as the operand type or its accumulator, whichever is nearer",
      "a reduced compute type is taken as the full one",
      "the bias is left out",
      "post-ops are left out",
      "scales are left out",
      "zero points are left out",
  };
  static_assert(std::size(kTexts) == static_cast<size_t>(Approximation::count_));
  return kTexts[static_cast<size_t>(way)];
}

bool approximate_factors(Problem& problem, Dtype dtype) {
  bool changed = false;
  for (double* const factor : {&problem.alpha, &problem.beta}) {
    const bool suits =
        is_valid_factor(*factor) && (!is_integer(dtype) || *factor == std::trunc(*factor));
    *factor = suits ? *factor + 0.0 : 1;  // -0 would be a second spelling of 0.
    changed |= !suits;
  }
  return changed;
}

void Call::set_strides(Operand& operand, const Strides& strides) {
  // A lone row has no stride of its own: the next stored row is that of the next matrix.
  const double row = strides.stored_rows == 1 ? strides.matrix.value_or(0) : strides.row;
  const bool is_padded = row > strides.stored_columns && row <= kMaxSize;
  operand.padding = is_padded ? static_cast<int64_t>(row - strides.stored_columns) : 0;
  operand.broadcast = strides.matrix == 0;
  const double matrix = strides.stored_rows * (is_padded ? row : strides.stored_columns);
  approximate(Approximation::strides,
              row > kMaxSize || (!operand.broadcast && strides.matrix.value_or(matrix) != matrix));
}

void Call::swap_operands() {
  std::swap(problem.m, problem.n);
  std::swap(problem.a, problem.b);
  if (!b_type.empty()) std::swap(a_type, b_type);  // Else both have that of A.
}

void Call::transpose_result() {
  swap_operands();
  problem.a.transposed = !problem.a.transposed;
  problem.b.transposed = !problem.b.transposed;
  problem.weights_in = problem.weights_in == Input::a ? Input::b : Input::a;
}

void Call::approximate_storage() {
  Problem& p = problem;
  if (p.a.constant != p.b.constant) p.weights_in = p.a.constant ? Input::a : Input::b;
  Operand& activations = p.weights_in == Input::a ? p.b : p.a;
  approximate(Approximation::own_layout, activations.constant || p.c.constant);
  activations.constant = p.c.constant = false;

  approximate(Approximation::strides, std::exchange(p.c.broadcast, false));
  if (p.batch == 1) p.a.broadcast = p.b.broadcast = false;
  if (p.a.broadcast && p.b.broadcast) {
    approximate(Approximation::broadcast);
    activations.broadcast = false;
  }
}

}  // namespace kb
