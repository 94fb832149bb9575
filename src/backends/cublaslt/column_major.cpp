#include "backends/cublaslt/column_major.h"

#include <numeric>

#include "problems/products.h"
#include "support/rounding.h"

namespace kb {

ColumnMajorGemm column_major(const Problem& p) {
  const auto read_by_columns = [](const View& view) {
    return ColumnMajorMatrix{view.format.type, view.stored_columns(),    view.stored_rows(),
                             view.transposed,  view.leading_dimension(), view.matrix_stride()};
  };
  return {read_by_columns(p.b_view()), read_by_columns(p.a_view()), read_by_columns(p.c_view())};
}

Alignments alignments_of(const Problem& problem) {
  Alignments all;
  const Products products(problem);
  // In a batch, the second product's offsets divide all the others.
  for (int64_t i = 0; i < (problem.batch > 1 ? 2 : products.size()); ++i) {
    all = {std::gcd(all.a, products[i].a), std::gcd(all.b, products[i].b),
           std::gcd(all.c, products[i].c)};
  }
  return all;
}

Problem tensor_core_form(const Problem& problem) {
  constexpr int64_t kMultiple = 16;  // i8 needs only 4, but is fastest on this.
  Problem form = problem;
  form.n = round_up(problem.n, kMultiple);
  form.k = round_up(problem.k, kMultiple);
  form.a.transposed = false;
  form.b.transposed = true;
  const auto keep_good_padding = [](Operand& operand, bool is_in_form) {
    if (!is_in_form || operand.padding % kMultiple != 0) operand.padding = 0;
  };
  keep_good_padding(form.a, !problem.a.transposed && form.k == problem.k);
  keep_good_padding(form.b, problem.b.transposed && form.k == problem.k && form.n == problem.n);
  keep_good_padding(form.c, form.n == problem.n);
  return form;
}

}  // namespace kb
