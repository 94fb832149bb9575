#include "problems/import/onednn_tensor.h"

#include <algorithm>
#include <array>

#include "problems/import/scan.h"
#include "problems/shape.h"
#include "support/text.h"

namespace kb {
namespace {

using PerDimension = std::array<double, Dimensions::kMaxRank>;

// Of each dimension, how far inside a plain tag puts it.
PerDimension depths_in(std::string_view tag, int rank) {
  PerDimension depths{};
  double depth = 0;
  for (const char letter : tag.empty() ? "abx" : tag) {
    if (letter != 'x') depths[letter - 'a'] = ++depth;
    for (int i = 2; letter == 'x' && i < rank; ++i) depths[i] = ++depth;
  }
  return depths;
}

PerDimension dense_strides(const PerDimension& depths, const Dimensions& dimensions) {
  PerDimension strides{};
  for (int i = 0; i < dimensions.rank; ++i) {
    strides[i] = 1;
    for (int j = 0; j < dimensions.rank; ++j) {
      if (depths[j] > depths[i]) strides[i] *= static_cast<double>(dimensions.sizes[j]);
    }
  }
  return strides;
}

// Nothing unless there is one for each dimension.
std::optional<PerDimension> stated_strides(std::string_view text, int rank) {
  PerDimension strides{};
  for (int i = 0; i < rank && !text.empty(); ++i) {
    const std::optional<int64_t> stride = parse_integer(take_until(text, 'x'));
    if (!stride) break;
    strides[i] = static_cast<double>(*stride);
    if (i == rank - 1 && text.empty()) return strides;
  }
  return std::nullopt;
}

// The stride from one matrix to the next, if there are several.
std::optional<double> matrix_stride(const PerDimension& strides, const Dimensions& dimensions,
                                    Call& call) {
  std::optional<double> stride;
  double matrices = 1;
  for (int i = dimensions.rank - 3; i >= 0; --i) {
    if (dimensions.sizes[i] == 1) continue;
    if (!stride) stride = strides[i];
    call.approximate(Approximation::strides, strides[i] != *stride * matrices);
    matrices *= static_cast<double>(dimensions.sizes[i]);
  }
  return stride;
}

}  // namespace

bool OnednnTensor::is_plain() const {
  return std::ranges::all_of(layout, [](char c) { return (c >= 'a' && c <= 'l') || c == 'x'; });
}

Dimensions::Dimensions(std::string_view text) {
  if (text.ends_with('x')) return;
  while (!text.empty()) {
    const std::optional<int64_t> size = parse_size(take_until(text, 'x'));
    if (!size || rank == kMaxRank) {
      rank = 0;
      return;
    }
    sizes[rank++] = *size;
  }
}

Operand operand_of(const OnednnTensor& tensor, const Dimensions& dimensions, Call& call) {
  if (!tensor.is_plain()) return {.constant = true};
  const int rank = dimensions.rank;
  if (rank == 2 && tensor.strides.empty()) return {.transposed = tensor.layout.starts_with('b')};
  const PerDimension depths = depths_in(tensor.layout, rank);
  const std::optional<PerDimension> stated = stated_strides(tensor.strides, rank);
  call.approximate(Approximation::strides, !tensor.strides.empty() && !stated);
  const PerDimension strides = stated ? *stated : dense_strides(depths, dimensions);

  int outer = rank - 2;
  int inner = rank - 1;
  Operand operand{.transposed = tensor.layout.empty()
                                    ? strides[inner] > strides[outer] && strides[inner] != 1
                                    : depths[outer] > depths[inner]};
  if (operand.transposed) std::swap(outer, inner);
  if (strides[inner] != 1 && dimensions.sizes[inner] > 1) {
    call.approximate(Approximation::strides);
    return operand;
  }
  call.set_strides(operand, {.stored_rows = static_cast<double>(dimensions.sizes[outer]),
                             .stored_columns = static_cast<double>(dimensions.sizes[inner]),
                             .row = strides[outer],
                             .matrix = matrix_stride(strides, dimensions, call)});
  return operand;
}

}  // namespace kb
