#include "check/rounding_bias.h"

#include <set>

#include "check/scalars.h"

namespace kb {
namespace {

// The mean error of so many rounded values is within a quarter ulp by seven deviations.
constexpr int64_t kEnoughValues = 64;

}  // namespace

bool RoundingBias::needs_more_values() const {
  return result_is_rounded() && tallies_[0].count < kEnoughValues;
}

void RoundingBias::check(const Output& output) {
  if (!result_is_rounded()) return;
  add(tallies_[0], output, 0, 0);
  add(tallies_[1], output, problem_.m - 1, 0);
  add(tallies_[2], output, 0, problem_.n - 1);
  for (const Tally& tally : tallies_) {
    if (tally.count < kEnoughValues || tally.all_nearest) continue;
    const double mean = tally.ulps / static_cast<double>(tally.count);
    if (std::abs(mean) <= 0.25) continue;
    throw WrongResult(
        "results{} are {} instead of rounded to the nearest {}: the mean error is "
        "{:.2f} ulp {} zero",
        tally.place, mean < 0 ? "truncated" : "rounded up", name_of(problem_.result()),
        std::abs(mean), mean < 0 ? "toward" : "away from");
  }
}

void RoundingBias::add(Tally& tally, const Output& output, int64_t first_row,
                       int64_t first_column) const {
  constexpr int64_t kSpan = 70;  // Beyond the periods, values repeat.
  constexpr size_t kMostValues = 1024;
  const int64_t rows = std::min(problem_.m - first_row, kSpan);
  const int64_t columns = std::min(problem_.n - first_column, kSpan);
  const int64_t elements = std::min(problem_.batch, kSpan) * rows * columns;
  const TestData& data = output.data();
  const Dtype result = problem_.result();
  const double least = std::min(64 * ulp(result, 0), least_normal(result));
  const double most = overflow_of(result) / 2;
  std::set<std::pair<int64_t, int64_t>> seen;
  for (int64_t i = 0; i < elements && seen.size() < kMostValues; ++i) {
    const int64_t row = i / columns / rows * problem_.m + first_row + i / columns % rows;
    const TestData::Element at = data.element(row, first_column + i % columns);
    // Opposite lines give the same products, but for their sign.
    if (!seen.emplace(data.kind_of_row(at) / 2, data.kind_of_column(at) / 2).second) continue;
    const auto [value, tolerance] = output.expected_at(at);
    const double unit = ulp(result, std::abs(value));
    // Rounding must be the main error, and the value far from both ends of the type's range.
    if (tolerance > 1.25 * unit || std::abs(value) < least || std::abs(value) > most) continue;
    const double error = (std::abs(output.found_at(at)) - std::abs(value)) / unit;
    ++tally.count;
    tally.ulps += error;
    // Values that crowd together can all be rounded the same way.
    tally.all_nearest &= std::abs(error) <= tolerance / unit - 0.5;
  }
}

}  // namespace kb
