#include "formats/view.h"

#include "problems/products.h"
#include "program.h"

namespace kb {
namespace {

TEST(View, EveryStoredRowHasItsPadding) {
  const View view{Dtype::f16, 3, 5, false, 2, 4};
  EXPECT_EQ(view.leading_dimension(), 7);
  EXPECT_EQ(view.index(2, 1, 4), 2 * 21 + 7 + 4);
  EXPECT_EQ(view.offset(2, 1, 4), 106);
  EXPECT_EQ(view.bytes(), 168);
}

TEST(View, ATransposedOneIsStoredByColumns) {
  const View view{Dtype::f32, 3, 5, true, 1, 2};
  EXPECT_EQ(view.leading_dimension(), 4);
  EXPECT_EQ(view.index(1, 2, 3), 20 + 3 * 4 + 2);
  EXPECT_EQ(view.transpose().index(1, 3, 2), view.index(1, 2, 3));
  EXPECT_EQ(view.transpose().bytes(), 160);
}

TEST(View, ALoneMatrixServesTheWholeBatch) {
  const View view{Dtype::i8, 3, 5};
  EXPECT_EQ(view.index(7, 1, 1), 6);
}

std::vector<std::vector<int64_t>> products_of(const Problem& problem) {
  const Products products(problem);
  std::vector<std::vector<int64_t>> all;
  for (int64_t i = 0; i < products.size(); ++i) {
    const auto [rows, first_row, matrix, a, b, c] = products[i];
    all.push_back({rows, first_row, matrix, a, b, c});
  }
  return all;
}

TEST(Products, OfABatchShareABroadcastOperand) {
  const Problem problem{
      .m = 2, .n = 3, .k = 5, .batch = 2, .b = {.broadcast = true}, .c = {.padding = 1}};
  EXPECT_EQ(products_of(problem),
            (std::vector<std::vector<int64_t>>{{2, 0, 0, 0, 0, 0}, {2, 0, 1, 40, 0, 32}}));
}

TEST(Products, LeaveOutEmptyGroupsButNotTheirB) {
  Problem problem{.m = 5, .n = 3, .k = 4, .groups = {0, 2, 0, 3}};
  problem.set_dtype(Dtype::u8, true);
  EXPECT_EQ(products_of(problem),
            (std::vector<std::vector<int64_t>>{{2, 0, 1, 0, 12, 0}, {3, 2, 3, 8, 36, 24}}));
  problem.a.transposed = true;
  EXPECT_EQ(Products(problem)[1].a, 2);
}

}  // namespace
}  // namespace kb
