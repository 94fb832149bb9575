#include "check/output.h"

#include <array>
#include <atomic>
#include <numeric>

#include "check/scalars.h"
#include "support/rounding.h"

namespace kb {
namespace {

// Keeps a NaN.
double without_infinity(double value, double overflow) {
  value = value > overflow ? overflow : value;
  return value < -overflow ? -overflow : value;
}

// The sum of the squared errors, or NaN if an element is wrong.
template <class Scalar>
double squared_errors(const TestData::LikeRows& rows, const Expected* expected, const Scalar* c,
                      double overflow) {
  const size_t width = rows.column_kinds.size();
  std::array<double, TestData::kWidestPiece> values;
  std::array<double, TestData::kWidestPiece> tolerances;
  for (size_t j = 0; j < width; ++j) {
    values[j] = expected[rows.column_kinds[j]].value;
    tolerances[j] = expected[rows.column_kinds[j]].tolerance;
  }
  double squares = 0;
  double misses = 0;
  for (const int64_t start : rows.starts) {
    const Scalar* const found = c + start;
#pragma omp simd reduction(+ : squares, misses)
    for (size_t j = 0; j < width; ++j) {
      double value = value_of(found[j]);
      if constexpr (!std::is_integral_v<Scalar>) value = without_infinity(value, overflow);
      const double error = value - values[j];
      squares += error * error;
      misses += std::abs(error) <= tolerances[j] ? 0.0 : 1.0;  // NaN misses.
    }
  }
  return misses > 0 ? NAN : squares;
}

}  // namespace

bool is_within(double found, Expected expected, Format result) {
  if (std::isinf(found)) found = std::copysign(overflow_of(result.type), found);
  return std::abs(found - expected.value) <= expected.tolerance;
}

double Output::found_at(Element at) const {
  return with_scalar(view_.format.type, [&]<class Scalar>(Scalar) {
    return value_of(static_cast<const Scalar*>(c_)[view_.index(at.matrix, at.row, at.column)]);
  });
}

Expected Output::expected_at(Element at) const {
  return data_.reference().expected(data_.kind_of_row(at), data_.kind_of_column(at), calls_);
}

bool Output::looks_right(TestData::Line line) const {
  constexpr int64_t kMostSteps = 1024;
  const int64_t elements = std::clamp<int64_t>(kMostSteps / calls_, 1, 32);
  const Problem& p = data_.problem();
  if (line.input == Input::a) {
    for (int64_t j = 0; j < p.n; j += divide_up(p.n, elements)) {
      Element at = data_.element(line.index, j);
      if (p.a.broadcast) at.matrix = j * p.batch / p.n;
      if (!is_right_at(at)) return false;
    }
    return true;
  }
  const int64_t matrix = line.index / p.n;
  const int64_t rows = !p.groups.empty() ? p.groups[matrix] : p.b.broadcast ? p.batch * p.m : p.m;
  const int64_t first =
      p.groups.empty() ? matrix * p.m : std::reduce(p.groups.begin(), p.groups.begin() + matrix);
  for (int64_t i = 0; i < rows; i += divide_up(rows, elements)) {
    if (!is_right_at(data_.element(first + i, line.index % p.n))) return false;
  }
  return true;
}

std::optional<double> Output::rms_error_if_right() const {
  // About a tenth of the time that the calls took.
  constexpr double kOperationsPerStep = 2e4;
  constexpr double kLeastSteps = 1 << 13;
  const double steps = data_.problem().operations() * calls_ / kOperationsPerStep + kLeastSteps;
  const Reference& reference = data_.reference();
  const std::vector<Expected>& table = reference.table(calls_, static_cast<int64_t>(steps));
  const double overflow = overflow_of(view_.format.type);
  std::atomic<double> squares = 0;
  data_.for_like_rows(data_.cpus(), [&](const TestData::LikeRows& rows) {
    squares += with_scalar(view_.format.type, [&]<class Scalar>(Scalar) {
      return squared_errors(rows, &table[rows.kind * reference.column_kinds()],
                            static_cast<const Scalar*>(c_), overflow);
    });
  });
  if (std::isnan(squares.load())) return std::nullopt;
  const auto elements = static_cast<double>(view_.matrices * view_.rows * view_.columns);
  return std::sqrt(without_infinity(squares, overflow_of(Dtype::f64)) / elements);
}

std::string Output::fault_at(Element at) const {
  const Problem& p = data_.problem();
  std::string found = fmt::format("is {:.10g}", found_at(at));
  if (data_.is_as_reset(c_, at)) {
    const bool has_one_nan = facts_of(p.result()).layout.specials != FloatLayout::Specials::ieee;
    found = p.beta != 0   ? found + " as before"
            : has_one_nan ? "is nan or was not written"
                          : "was not written";
  }
  if (calls_ > 1) found += fmt::format(" after {} calls", calls_);
  const auto [value, tolerance] = expected_at(at);
  const bool overflows = std::abs(value) == overflow_of(p.result());
  return fmt::format("C{} {}, expected {:.10g}{}", place_name(p, at.matrix, at.row, at.column),
                     found, overflows ? value * HUGE_VAL : value,
                     tolerance > 0 ? fmt::format(" within {:.2g}", tolerance) : "");
}

// The extent of the fault is what points to its cause: an edge, a tile, or everything.
void Output::report_fault() const {
  const Reference& reference = data_.reference();
  const std::vector<Expected>& table = reference.table(calls_);
  std::string first;
  int64_t count = 0;
  int64_t rows[2] = {INT64_MAX, 0};
  int64_t columns[2] = {INT64_MAX, 0};
  for (int64_t row = 0; row < view_.matrices * view_.rows; ++row) {
    for (Element at = data_.element(row, 0); at.column < view_.columns; ++at.column) {
      const int64_t entry =
          data_.kind_of_row(at) * reference.column_kinds() + data_.kind_of_column(at);
      if (is_within(found_at(at), table[entry], view_.format)) continue;
      rows[0] = std::min(rows[0], at.row);
      rows[1] = std::max(rows[1], at.row);
      columns[0] = std::min(columns[0], at.column);
      columns[1] = std::max(columns[1], at.column);
      if (++count == 1) first = fault_at(at);
    }
  }
  const int64_t total = view_.matrices * view_.rows * view_.columns;
  if (count == 0) throw WrongResult("{}", kWritesLate);
  if (count == 1) throw WrongOutput("{}; 1 of {} elements is wrong", first, total);
  throw WrongOutput("{}; {} of {} elements are wrong, in rows {}-{} and columns {}-{}", first,
                    count, total, rows[0], rows[1], columns[0], columns[1]);
}

}  // namespace kb
