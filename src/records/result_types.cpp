#include "records/result_types.h"

#include "problems/iree_results.h"

namespace kb {

void infer_result_types(std::span<ResultRow> rows,
                        std::span<const std::optional<double>> intensities, bool raw_by_default) {
  const auto shown_by = [&](size_t i) {
    return shows_raw_accumulators(rows[i].entry.problem, intensities[i]);
  };
  std::optional<bool> first_shown;
  for (size_t i = 0; i < rows.size() && !first_shown; ++i) first_shown = shown_by(i);
  bool is_raw = first_shown.value_or(raw_by_default);
  for (size_t i = 0; i < rows.size(); ++i) {
    is_raw = shown_by(i).value_or(is_raw);
    Problem& problem = rows[i].entry.problem;
    if (is_raw) problem.c.format = problem.accumulator();
  }
}

}  // namespace kb
