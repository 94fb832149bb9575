#include "problems/iree_results.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace kb {

std::optional<bool> shows_raw_accumulators(Problem problem, std::optional<double> intensity) {
  constexpr double kRounding = 0.51e-4;
  if (!intensity || problem.accumulator() == problem.dtype()) return std::nullopt;
  problem.c.format = problem.b.format;
  const double from_default = std::abs(problem.arithmetic_intensity() - *intensity);
  problem.c.format = problem.accumulator();
  const double from_raw = std::abs(problem.arithmetic_intensity() - *intensity);
  const auto [near, far] = std::minmax(from_default, from_raw);
  // A spreadsheet may have rounded further, so that neither fits.
  const bool tells = far > kRounding && (near <= kRounding || far > 4 * near);
  return tells ? std::optional(from_raw < from_default) : std::nullopt;
}

std::optional<int64_t> dynamic_size_in(std::string_view name) {
  const size_t mark = lower_case(name).find("_d=");
  return mark == std::string::npos ? std::nullopt : parse_integer(trim(name.substr(mark + 3)));
}

}  // namespace kb
