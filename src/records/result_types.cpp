#include "records/result_types.h"

#include <algorithm>
#include <cmath>

namespace kb {
namespace {

std::optional<bool> shows_raw_accumulators(Problem problem, std::optional<double> intensity) {
  constexpr double kRounding = 0.51e-4;
  if (!intensity) return std::nullopt;
  const double from_default = std::abs(problem.arithmetic_intensity() - *intensity);
  problem.result = accumulator_of(problem.dtype);
  const double from_raw = std::abs(problem.arithmetic_intensity() - *intensity);
  const auto [near, far] = std::minmax(from_default, from_raw);
  // A spreadsheet may have rounded further, so that neither fits.
  const bool tells = far > kRounding && (near <= kRounding || far > 4 * near);
  return tells ? std::optional(from_raw < from_default) : std::nullopt;
}

}  // namespace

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
    if (is_raw) problem.result = accumulator_of(problem.dtype);
  }
}

}  // namespace kb
