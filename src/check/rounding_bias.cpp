#include "check/rounding_bias.h"

#include <set>

#include "check/scalars.h"

namespace kb {
namespace {

// The mean error of so many rounded values is within a quarter ulp by seven deviations.
constexpr int64_t kEnoughValues = 64;

}  // namespace

bool RoundingBias::needs_more_values() const {
  return size_of(problem_.result()) == 2 && tallies_[0].count < kEnoughValues;
}

void RoundingBias::check(const TestData& data, const void* c) {
  if (size_of(problem_.result()) != 2) return;
  add(tallies_[0], data, c, 0, 0);
  add(tallies_[1], data, c, problem_.m - 1, 0);
  add(tallies_[2], data, c, 0, problem_.n - 1);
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

void RoundingBias::add(Tally& tally, const TestData& data, const void* c, int64_t first_row,
                       int64_t first_column) const {
  constexpr int64_t kSpan = 70;  // Beyond the periods, values repeat.
  constexpr size_t kMostValues = 1024;
  const int64_t rows = std::min(problem_.m - first_row, kSpan);
  const int64_t columns = std::min(problem_.n - first_column, kSpan);
  const int64_t elements = std::min(problem_.batch, kSpan) * rows * columns;
  std::set<int64_t> seen;
  for (int64_t i = 0; i < elements && seen.size() < kMostValues; ++i) {
    const int64_t row = i / columns / rows * problem_.m + first_row + i / columns % rows;
    const int64_t column = first_column + i % columns;
    if (!seen.insert(data.sum_number(row, column)).second) continue;
    const auto [value, tolerance] = data.expected_at(row, column);
    const double unit = ulp(problem_.result(), std::abs(value));
    // Rounding must be the main error, and the value far from both ends of the type's range.
    if (tolerance > 1.25 * unit || std::abs(value) < 64 * unit ||
        std::abs(value) > overflow_of(problem_.result()) / 2) {
      continue;
    }
    const double error = (std::abs(data.found_at(c, row, column)) - std::abs(value)) / unit;
    ++tally.count;
    tally.ulps += error;
    // Values that crowd together can all be rounded the same way.
    tally.all_nearest &= std::abs(error) <= tolerance / unit - 0.5;
  }
}

}  // namespace kb
