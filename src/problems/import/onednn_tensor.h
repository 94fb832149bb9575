#pragma once

#include <string_view>

#include "problems/import/call.h"

namespace kb {

struct OnednnTensor {
  std::string_view type;
  std::string_view layout;   // A format tag: "ab", "acb", "BA16a64b4a", "any".
  std::string_view strides;  // "32x1", if they are not those of the tag.
  bool is_any = false;       // The library was left to choose the layout.

  // A plain tag names the dimensions from the outermost in; x stands for c, d and so on.
  bool is_plain() const;
};

// The sizes of a tensor: those of its batch, then rows and columns.
struct Dimensions {
  static constexpr int kMaxRank = 12;
  int64_t sizes[kMaxRank] = {};
  int rank = 0;  // 0 if the text is not a list of sizes.

  explicit Dimensions(std::string_view text);  // "2x8x16"
  Dimensions(int64_t rows, int64_t columns) : sizes{rows, columns}, rank(2) {}

  int64_t rows() const { return sizes[rank - 2]; }
  int64_t columns() const { return sizes[rank - 1]; }
};

// How the tensor is stored. A layout of the library's own makes it constant.
Operand operand_of(const OnednnTensor& tensor, const Dimensions& dimensions, Call& call);

}  // namespace kb
