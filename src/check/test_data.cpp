#include "check/test_data.h"

#include <array>
#include <atomic>
#include <cstring>

#include "check/scalars.h"
#include "machine/cpus.h"
#include "support/rounding.h"

namespace kb {
namespace {

// Primes, so that no tile or stride lines up with them. A fault that falls on the first pair does
// not fall on the second.
constexpr int64_t kRowPeriod = 61;
constexpr int64_t kColumnPeriod = 67;
constexpr int64_t kOtherRowPeriod = 47;
constexpr int64_t kOtherColumnPeriod = 43;

double limit_of_a(const Problem& problem) {
  if (is_integer(problem.dtype())) return 128;
  if (problem.epilogue.empty()) return 1;
  // The sums get a deviation of 1.5, which reaches every branch of the epilogue functions.
  return std::sqrt(4.5 / std::sqrt(static_cast<double>(problem.k)));
}

double limit_of_b(const Problem& problem, const GemmFacts& facts) {
  double limit = limit_of_a(problem);
  if (!is_integer(problem.dtype())) return limit;
  if (facts.narrow_b) limit = 64;
  // Seven deviations beyond the mean of a sum in which A is shifted to be unsigned.
  const double k = static_cast<double>(problem.k);
  const auto largest_sum = [k](double b) { return 64 * k + 7 * 148 * b * std::sqrt(k / 3); };
  while (facts.sums_through_f32 && limit > 8 && largest_sum(limit) > 0x1p24) limit /= 2;
  return limit;
}

// A float's is a signalling NaN. Arithmetic changes that, so an element that was added to does not
// look unwritten.
template <class Scalar>
Scalar poison_for(double expected) {
  if constexpr (std::is_integral_v<Scalar>) {
    return static_cast<Scalar>(~static_cast<Scalar>(expected));
  } else if constexpr (std::is_floating_point_v<Scalar>) {
    return std::numeric_limits<Scalar>::signaling_NaN();
  } else {
    return {std::is_same_v<Scalar, Half> ? uint16_t{0x7D00} : uint16_t{0x7FA0}};
  }
}

bool holds_poison(Dtype dtype, const void* c, int64_t index, double expected) {
  return with_scalar(dtype, [&]<class Scalar>(Scalar) {
    const Scalar poison = poison_for<Scalar>(expected);
    return std::memcmp(static_cast<const std::byte*>(c) + index * sizeof poison,
                       reinterpret_cast<const std::byte*>(&poison), sizeof poison) == 0;
  });
}

// Keeps a NaN.
double without_infinity(double value, double overflow) {
  value = value > overflow ? overflow : value;
  return value < -overflow ? -overflow : value;
}

template <class Work>
void for_each_row(const Factor& factor, std::span<const int> cpus, Work work) {
  share_work(cpus, factor.rows() * factor.row_bytes(), [&](int64_t part, int64_t parts) {
    work(factor.rows() * part / parts, factor.rows() * (part + 1) / parts);
  });
}

std::string place(int64_t batch, int64_t rows_per_matrix, int64_t row, int64_t column) {
  const std::string element = fmt::format("[{},{}]", row % rows_per_matrix, column);
  return batch == 1 ? element : fmt::format("{} of batch {}", element, row / rows_per_matrix);
}

}  // namespace

int64_t bias_bytes(const Problem& problem) {
  const bool used =
      std::ranges::count(problem.epilogue, EpilogueStep::Kind::bias, &EpilogueStep::kind) > 0;
  return used ? problem.n * size_of(problem.accumulator()) : 0;
}

TestData::TestData(const Problem& problem, const GemmFacts& facts, int64_t seed,
                   std::span<const int> cpus)
    : problem_(problem), facts_(facts), cpus_(cpus), random_(seed), bias_(bias_bytes(problem)) {
  draw(kRowPeriod, kColumnPeriod);
}

void TestData::draw_again() { draw(kOtherRowPeriod, kOtherColumnPeriod); }

void TestData::draw(int64_t row_period, int64_t column_period) {
  const Problem& p = problem_;
  a_.emplace(
      Factor::Shape{p.dtype(), p.batch, p.m, p.k, row_period, !p.a.transposed, limit_of_a(p)},
      random_);
  // All matrices of a batch share the bias, so with one their columns must be of like kinds.
  b_.emplace(Factor::Shape{p.dtype(), p.batch, p.n, p.k, column_period, p.b.transposed,
                           limit_of_b(p, facts_), !bias_.empty()},
             random_);
  const double bias_limit = is_integer(p.dtype()) ? 4096 * std::sqrt(p.k) : 1;
  std::vector<double> bias_of_kind(b_->kinds());
  with_scalar(p.accumulator(), [&]<class Scalar>(Scalar) {
    for (int64_t kind = 0; kind < b_->kinds(); kind += 2) {
      const Scalar bias = scalar_from<Scalar>(random_.signed_unit() * bias_limit);
      bias_of_kind[kind] = bias_of_kind[kind + 1] = value_of(bias);
    }
    for (size_t j = 0; j < bias_.size() / sizeof(Scalar); ++j) {
      reinterpret_cast<Scalar*>(bias_.data())[j] =
          scalar_from<Scalar>(bias_of_kind[b_->kind_of(j)]);
    }
  });
  expected_ = expected_results(p, facts_, *a_, *b_, bias_of_kind);
}

int64_t TestData::bytes_needed(const Problem& problem) {
  const int64_t rows = problem.batch * problem.m;
  const int64_t columns = problem.batch * problem.n;
  const int64_t random_lines = std::min(rows, kRowPeriod) + std::min(columns, kColumnPeriod);
  const int64_t longest_row = std::max({problem.m, problem.n, problem.k});
  return (random_lines * problem.k + longest_row) * size_of(problem.dtype()) + rows + columns +
         bias_bytes(problem);
}

std::string TestData::note() const {
  const double limit = b_->shape().limit;
  if (!is_integer(problem_.dtype()) || limit == 128) return "";
  return fmt::format("B limited to [{}, {}], where this backend is exact", -limit, limit - 1);
}

void TestData::fill(std::byte* a, std::byte* b, std::byte* bias) const {
  const auto write = [&](const Factor& factor, std::byte* out) {
    for_each_row(factor, cpus_, [&](int64_t first, int64_t end) {
      for (int64_t row = first; row < end; ++row) {
        factor.write_row(row, out + row * factor.row_bytes());
      }
    });
  };
  write(*a_, a);
  write(*b_, b);
  std::ranges::copy(bias_, bias);
}

void TestData::write_line(Line line, std::byte* operand) const {
  (line.of_b ? b_ : a_)->write_line(line.index, operand);
}

void TestData::check_unchanged(const char* name, const Factor& factor, const void* operand) const {
  for_each_row(factor, cpus_, [&](int64_t first, int64_t end) {
    std::vector<std::byte> original(factor.row_bytes());
    for (int64_t row = first; row < end; ++row) {
      const std::byte* const found = static_cast<const std::byte*>(operand) + row * original.size();
      factor.write_row(row, original.data());
      if (std::memcmp(found, original.data(), original.size()) == 0) continue;
      const int64_t offset = std::mismatch(original.begin(), original.end(), found).second - found;
      throw WrongResult("the input {}{} was overwritten", name,
                        place(problem_.batch, factor.rows() / problem_.batch, row,
                              offset / size_of(problem_.dtype())));
    }
  });
}

void TestData::check_inputs(const Operands& operands) const {
  check_unchanged("A", *a_, operands.a);
  check_unchanged("B", *b_, operands.b);
  if (!std::equal(bias_.begin(), bias_.end(), static_cast<const std::byte*>(operands.bias))) {
    throw WrongResult("the bias was overwritten");
  }
}

int64_t TestData::kind_of_column(int64_t row, int64_t column) const {
  return b_->kind_of(row / problem_.m * problem_.n + column);
}

const Expected& TestData::expected_at(int64_t row, int64_t column) const {
  return expected_[a_->kind_of(row) * b_->kinds() + kind_of_column(row, column)];
}

int64_t TestData::sum_number(int64_t row, int64_t column) const {
  return a_->kind_of(row) / 2 * b_->shape().period + kind_of_column(row, column) / 2;
}

double TestData::found_at(const void* c, int64_t row, int64_t column) const {
  return with_scalar(problem_.result(), [&]<class Scalar>(Scalar) {
    return value_of(static_cast<const Scalar*>(c)[row * problem_.n + column]);
  });
}

bool TestData::is_right_at(const void* c, int64_t row, int64_t column) const {
  const auto [value, tolerance] = expected_at(row, column);
  const double found = without_infinity(found_at(c, row, column), overflow_of(problem_.result()));
  return std::abs(found - value) <= tolerance;
}

bool TestData::looks_right(Line line, const void* c) const {
  constexpr int64_t kElements = 32;
  const int64_t length = line.of_b ? problem_.m : problem_.n;
  for (int64_t i = 0; i < length; i += divide_up(length, kElements)) {
    const int64_t row = line.of_b ? line.index / problem_.n * problem_.m + i : line.index;
    if (!is_right_at(c, row, line.of_b ? line.index % problem_.n : i)) return false;
  }
  return true;
}

// Rows of one kind expect the same values, so these are laid out once and then used at vector
// speed: visit(values, tolerances, offsets in C of the row pieces that they describe).
template <class Visit>
void TestData::for_each_kind_of_row(Visit visit) const {
  constexpr int64_t kWidth = 2048;
  const int64_t m = problem_.m;
  const int64_t n = problem_.n;
  const int64_t period = a_->shape().period;
  share_work(cpus_, problem_.c_view().bytes(), [&](int64_t part, int64_t parts) {
    std::vector<double> values;
    std::vector<double> tolerances;
    std::vector<int64_t> offsets;
    for (int64_t matrix = 0; matrix < problem_.batch; ++matrix) {
      const int64_t begin = std::max(matrix * m, problem_.batch * m * part / parts);
      const int64_t end = std::min(matrix * m + m, problem_.batch * m * (part + 1) / parts);
      for (int64_t column = 0; column < n && begin < end; column += kWidth) {
        const int64_t width = std::min(kWidth, n - column);
        values.resize(width);
        tolerances.resize(width);
        for (int64_t first = begin; first < std::min(end, begin + period); ++first) {
          for (const int64_t kind : {a_->kind_of(first), a_->kind_of(first) ^ 1}) {
            offsets.clear();
            for (int64_t row = first; row < end; row += period) {
              if (a_->kind_of(row) == kind) offsets.push_back(row * n + column);
            }
            if (offsets.empty()) continue;
            for (int64_t j = 0; j < width; ++j) {
              const Expected& expected =
                  expected_[kind * b_->kinds() + b_->kind_of(matrix * n + column + j)];
              values[j] = expected.value;
              tolerances[j] = expected.tolerance;
            }
            visit(values, tolerances, offsets);
          }
        }
      }
    }
  });
}

void TestData::poison(std::byte* c) const {
  with_scalar(problem_.result(), [&]<class Scalar>(Scalar) {
    auto* const elements = reinterpret_cast<Scalar*>(c);
    for_each_kind_of_row([&](const auto& values, const auto&, const auto& offsets) {
      Scalar* const first = elements + offsets[0];
      std::ranges::transform(values, first, poison_for<Scalar>);
      for (size_t i = 1; i < offsets.size(); ++i) {
        std::copy_n(first, values.size(), elements + offsets[i]);
      }
    });
  });
}

std::optional<double> TestData::rms_error_if_right(const void* c) const {
  const double overflow = overflow_of(problem_.result());
  std::atomic<double> total_squares = 0;
  std::atomic<bool> wrong = false;
  with_scalar(problem_.result(), [&]<class Scalar>(Scalar) {
    for_each_kind_of_row([&](const auto& values, const auto& tolerances, const auto& offsets) {
      const size_t width = values.size();
      double squares = 0;
      double misses = 0;
      for (const int64_t offset : offsets) {
        const Scalar* const found = static_cast<const Scalar*>(c) + offset;
#pragma omp simd reduction(+ : squares, misses)
        for (size_t j = 0; j < width; ++j) {
          double value = value_of(found[j]);
          if constexpr (!std::is_integral_v<Scalar>) value = without_infinity(value, overflow);
          const double error = value - values[j];
          squares += error * error;
          misses += std::abs(error) <= tolerances[j] ? 0.0 : 1.0;  // NaN misses.
        }
      }
      total_squares += squares;
      if (misses > 0) wrong = true;
    });
  });
  if (wrong) return std::nullopt;
  const auto elements = static_cast<double>(problem_.batch * problem_.m * problem_.n);
  return std::sqrt(without_infinity(total_squares, overflow_of(Dtype::f64)) / elements);
}

// The extent of the fault is what points to its cause: an edge, a tile, or everything.
void TestData::report_wrong_output(const void* c) const {
  std::string first;
  int64_t count = 0;
  int64_t rows[2] = {INT64_MAX, 0};
  int64_t columns[2] = {INT64_MAX, 0};
  for (int64_t row = 0; row < problem_.batch * problem_.m; ++row) {
    for (int64_t column = 0; column < problem_.n; ++column) {
      if (is_right_at(c, row, column)) continue;
      rows[0] = std::min(rows[0], row % problem_.m);
      rows[1] = std::max(rows[1], row % problem_.m);
      columns[0] = std::min(columns[0], column);
      columns[1] = std::max(columns[1], column);
      if (++count > 1) continue;
      const auto [value, tolerance] = expected_at(row, column);
      const bool overflows = std::abs(value) == overflow_of(problem_.result());
      first =
          fmt::format("C{} {}, expected {:.10g}", place(problem_.batch, problem_.m, row, column),
                      holds_poison(problem_.result(), c, row * problem_.n + column, value)
                          ? "was not written"
                          : fmt::format("is {:.10g}", found_at(c, row, column)),
                      overflows ? value * HUGE_VAL : value);
      if (tolerance > 0) first += fmt::format(" within {:.2g}", tolerance);
    }
  }
  const int64_t total = problem_.batch * problem_.m * problem_.n;
  if (count == 0) throw WrongResult("{}", kWritesLate);
  if (count == 1) throw WrongOutput("{}; 1 of {} elements is wrong", first, total);
  throw WrongOutput("{}; {} of {} elements are wrong, in rows {}-{} and columns {}-{}", first,
                    count, total, rows[0], rows[1], columns[0], columns[1]);
}

}  // namespace kb
