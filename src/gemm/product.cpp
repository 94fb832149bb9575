#include "gemm/product.h"

#include <algorithm>
#include <span>

namespace kb::gemm {
namespace {

std::span<const FusedStep> steps_of(const Update& update) {
  return {update.epilogue.steps, static_cast<size_t>(update.epilogue.count)};
}

// Matrices that follow each other are one tall matrix.
void stack(View& view) {
  view.rows *= view.matrices;
  view.matrices = 1;
}

}  // namespace

Extent Product::size() const {
  if (groups.empty()) return {a.rows, b.rows, a.columns};
  return size_of(std::ranges::max(groups, {}, &Group::lines));
}

Extent Product::size_of(const Group& group) const {
  return {swapped ? a.rows : group.lines, swapped ? group.lines : b.rows, a.columns};
}

bool Product::has_bias() const {
  return std::ranges::count(steps_of(update), FusedFunction::bias, &FusedStep::function) > 0;
}

bool Product::starts_with_bias() const {
  return update.epilogue.count > 0 && steps_of(update).front().function == FusedFunction::bias;
}

bool Product::ends_with_relu() const {
  return update.epilogue.count > 0 && steps_of(update).back().function == FusedFunction::relu;
}

double Product::bytes_in(int64_t products, const Extent& piece) const {
  const auto read = [&](const Factor& factor, int64_t lines) {
    const bool is_shared = factor.matrices == 1 && groups.empty();
    return (is_shared ? 1.0 : products) * lines * factor.format.bytes_of(piece.depth);
  };
  return read(a, piece.rows) + read(b, piece.columns) +
         1.0 * products * piece.rows * c.format.bytes_of(piece.columns);
}

double Product::bytes() const {
  double total = groups.empty() ? bytes_in(count(), size()) : 0;
  for (const Group& group : groups) total += bytes_in(1, size_of(group));
  return total;
}

Product Product::oriented(bool swap) const {
  Product p = *this;
  if (b.matrices == 1 && a.matrices > 1 && a.along_k()) {
    stack(p.a);
    stack(p.c);
  }
  // A single line without padding is contiguous, however it is said to be stored.
  for (Factor* const factor : {&p.a, &p.b}) {
    if (factor->rows == 1 && factor->padding == 0) factor->transposed = false;
  }
  if (swap) {
    std::swap(p.a, p.b);
    p.c = p.c.transpose();
    p.swapped = true;
  }
  return p;
}

std::vector<Group> groups_of(const std::vector<int64_t>& rows) {
  std::vector<Group> groups;
  for (int64_t matrix = 0, first = 0; matrix < std::ssize(rows); first += rows[matrix++]) {
    if (rows[matrix] > 0) groups.push_back({matrix, first, rows[matrix]});
  }
  return groups;
}

}  // namespace kb::gemm
