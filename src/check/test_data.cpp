#include "check/test_data.h"

#include <cstring>

#include "check/scalars.h"
#include "machine/cpus.h"

namespace kb {

// The periods are primes, so that no tile or stride lines up with them. A fault that falls on those
// of one pattern does not fall on the other's.
struct TestData::Pattern {
  int64_t row_period;
  int64_t column_period;
  // All groups share the bias, so with one their columns have a shorter period, in several sets.
  int64_t group_period;
  int64_t group_sets;
  // The first values stay finite if read as another fp8 type, which lets that fault be named.
  double fp8_share;
};

namespace {

constexpr int64_t kMostRandomLines = 70;

template <class Work>
void for_each_row(const Factor& factor, std::span<const int> cpus, Work work) {
  share_work(cpus, factor.rows() * factor.row_bytes(), [&](int64_t part, int64_t parts) {
    work(factor.rows() * part / parts, factor.rows() * (part + 1) / parts);
  });
}

}  // namespace

int64_t bias_bytes(const Problem& problem) {
  const bool used =
      std::ranges::count(problem.epilogue, EpilogueStep::Kind::bias, &EpilogueStep::kind) > 0;
  return used ? problem.n * size_of(problem.accumulator()) : 0;
}

std::string place_name(const Problem& problem, int64_t matrix, int64_t row, int64_t column) {
  std::string element = fmt::format("[{},{}]", row, column);
  if (matrix < 0 || (problem.batch == 1 && problem.groups.empty())) return element;
  return fmt::format("{} of {} {}", element, problem.batch > 1 ? "batch" : "group", matrix);
}

TestData::TestData(const Problem& problem, const GemmFacts& facts, int64_t seed,
                   std::span<const int> cpus)
    : problem_(problem),
      facts_(facts),
      products_(problem),
      cpus_(cpus),
      random_(seed),
      bias_(bias_bytes(problem)) {
  draw({61, 67, 23, 3, 0.5});
}

void TestData::draw_again() { draw({47, 43, 13, 5, 1}); }

void TestData::draw(const Pattern& pattern) {
  int attempt = 0;
  do {
    ranges_ = ranges_for(problem_, facts_, pattern.fp8_share, attempt++);
    draw_values(pattern);
  } while (!results_are_in_range(problem_, *reference_));
  calls_in_range_ = kb::calls_in_range(problem_, ranges_, *reference_);
}

void TestData::draw_values(const Pattern& pattern) {
  const Problem& p = problem_;
  a_.emplace(Factor::Shape{p.a_view(), pattern.row_period, ranges_.a}, random_);
  // All matrices share the bias, so with one their columns must be in step.
  const bool has_sets = !bias_.empty() && !p.groups.empty();
  b_.emplace(
      Factor::Shape{p.b_view().transpose(), has_sets ? pattern.group_period : pattern.column_period,
                    ranges_.b, has_sets ? pattern.group_sets : !bias_.empty(), p.groups},
      random_);

  const Format accumulator = p.accumulator();
  const int64_t period = b_->shape().period;
  std::vector<double> bias(b_->random_lines());
  for (int64_t j = 0; j < std::ssize(bias); ++j) {
    bias[j] = accumulator.nearest(random_.signed_unit() * ranges_.bias);
    bias[j] = bias_.empty() ? 0 : bias[j % period];
  }
  for (int64_t j = 0; j < (bias_.empty() ? 0 : p.n); ++j) {
    accumulator.encode(bias[j % period], bias_.data(), j);
  }

  std::vector<double> c(p.beta == 0 ? 0 : a_->random_lines() * b_->random_lines());
  const std::vector<std::byte> stored_c =
      random_values(p.c.format, std::ssize(c), ranges_.c, random_);
  with_scalar(p.result(), [&]<class Scalar>(Scalar) {
    std::transform(reinterpret_cast<const Scalar*>(stored_c.data()),
                   reinterpret_cast<const Scalar*>(stored_c.data()) + c.size(), c.begin(),
                   value_of<Scalar>);
  });
  reference_.emplace(problem_, facts_, *a_, *b_, std::move(bias), std::move(c));
  draw_reset_values(stored_c);
}

void TestData::draw_reset_values(const std::vector<std::byte>& c) {
  const std::vector<Expected>& expected = reference_->table();
  const Dtype result = problem_.result();
  reset_values_.resize(problem_.c.format.bytes_of(std::ssize(expected)));
  with_bits(result, [&]<class Bits>(Bits) {
    auto* out = reinterpret_cast<Bits*>(reset_values_.data());
    if (!c.empty()) {
      for (int64_t i = 0; i < a_->kinds(); ++i) {
        const Bits* const row =
            reinterpret_cast<const Bits*>(c.data()) + i / 2 * b_->random_lines();
        for (int64_t j = 0; j < b_->kinds(); ++j) *out++ = row[j / 2];
      }
    } else if (is_integer(result)) {
      for (const Expected& right : expected) *out++ = ~static_cast<int64_t>(right.value);
    } else {
      std::fill_n(out, expected.size(), signalling_nan(result));
    }
  });
}

int64_t TestData::bytes_needed(const Problem& problem) {
  int64_t bytes = bias_bytes(problem);
  for (const View& view : {problem.a_view(), problem.b_view().transpose()}) {
    const int64_t lines = view.matrices * view.rows;
    bytes += lines + view.format.bytes_of(std::min(lines, kMostRandomLines) * problem.k +
                                          view.leading_dimension());
  }
  return bytes;
}

int64_t TestData::lines_in_use(Input input) const {
  const View& view = factor(input).shape().view;
  return std::min(view.matrices, products_.size()) * view.rows;
}

TestData::Line TestData::line_in_use(Input input, int64_t number) const {
  const int64_t lines = factor(input).shape().view.rows;
  return {input, factor(input).first_line_of(products_[number / lines].matrix) + number % lines};
}

void TestData::fill(std::byte* a, std::byte* b, std::byte* bias) const {
  const auto write = [&](const Factor& input, std::byte* out) {
    for_each_row(input, cpus_, [&](int64_t first, int64_t end) {
      for (int64_t row = first; row < end; ++row) {
        input.write_row(row, out + row * input.row_bytes());
      }
    });
  };
  write(*a_, a);
  write(*b_, b);
  std::ranges::copy(bias_, bias);
}

void TestData::write_line(Line line, std::byte* operand) const {
  factor(line.input).write_line(line.index, operand);
}

void TestData::reset_c(std::byte* c, std::span<const int> cpus) const {
  with_bits(problem_.result(), [&]<class Bits>(Bits) {
    auto* const elements = reinterpret_cast<Bits*>(c);
    for_like_rows(cpus, [&](const LikeRows& rows) {
      const Bits* const values =
          reinterpret_cast<const Bits*>(reset_values_.data()) + rows.kind * b_->kinds();
      Bits* const first = elements + rows.starts[0];
      std::ranges::transform(rows.column_kinds, first, [=](uint8_t kind) { return values[kind]; });
      for (const int64_t start : rows.starts.subspan(1)) {
        std::copy_n(first, rows.column_kinds.size(), elements + start);
      }
    });
  });
}

bool TestData::is_as_reset(const void* c, Element at) const {
  const View view = problem_.c_view();
  const int64_t entry = kind_of_row(at) * b_->kinds() + kind_of_column(at);
  return std::memcmp(static_cast<const std::byte*>(c) + view.offset(at.matrix, at.row, at.column),
                     &reset_values_[view.format.bytes_of(entry)], view.format.bytes_of(1)) == 0;
}

void TestData::check_unchanged(Input input, const void* operand) const {
  const Factor& original = factor(input);
  const View& view = original.shape().view;
  for_each_row(original, cpus_, [&](int64_t first, int64_t end) {
    std::vector<std::byte> right(original.row_bytes());
    for (int64_t row = first; row < end; ++row) {
      const std::byte* const found = static_cast<const std::byte*>(operand) + row * right.size();
      original.write_row(row, right.data());
      if (std::memcmp(found, right.data(), right.size()) == 0) continue;
      const int64_t offset = std::mismatch(right.begin(), right.end(), found).second - found;
      const int64_t column = offset / view.format.bytes_of(1);
      const int64_t matrix = view.matrices == 1 ? -1 : row / view.stored_rows();
      throw WrongResult("the {} {}{} was overwritten",
                        column < view.stored_columns() ? "input" : "padding at",
                        input == Input::a ? "A" : "B",
                        place_name(problem_, matrix, row % view.stored_rows(), column));
    }
  });
}

void TestData::check_inputs(const Operands& operands) const {
  check_unchanged(Input::a, operands.a);
  check_unchanged(Input::b, operands.b);
  if (!std::equal(bias_.begin(), bias_.end(), static_cast<const std::byte*>(operands.bias))) {
    throw WrongResult("the bias was overwritten");
  }
}

TestData::Element TestData::element(int64_t row, int64_t column) const {
  if (problem_.groups.empty()) return {row / problem_.m, row % problem_.m, column};
  int64_t first = 0;
  for (int64_t end = products_.size(); end - first > 1;) {
    const int64_t middle = (first + end) / 2;
    (products_[middle].first_row <= row ? first : end) = middle;
  }
  return {products_[first].matrix, row, column};
}

void TestData::for_like_rows(std::span<const int> cpus,
                             const std::function<void(const LikeRows&)>& visit) const {
  const View c = problem_.c_view();
  const int64_t all_rows = c.matrices * c.rows;
  const int64_t period = a_->shape().period;
  share_work(cpus, c.bytes(), [&](int64_t part, int64_t parts) {
    std::vector<int64_t> starts;
    int64_t rows_before = 0;
    for (int64_t i = 0; i < products_.size(); ++i) {
      const Products::Product product = products_[i];
      const auto row_at = [&](int64_t share) {
        return product.first_row +
               std::clamp<int64_t>(all_rows * share / parts - rows_before, 0, product.rows);
      };
      const int64_t begin = row_at(part);
      const int64_t end = row_at(part + 1);
      rows_before += product.rows;
      const uint8_t* const row_kinds = a_->kinds_of(product.matrix);
      for (int64_t column = 0; column < c.columns && begin < end; column += kWidestPiece) {
        const std::span column_kinds(b_->kinds_of(product.matrix) + column,
                                     std::min(kWidestPiece, c.columns - column));
        for (int64_t first = begin; first < std::min(end, begin + period); ++first) {
          for (const int kind : {+row_kinds[first], row_kinds[first] ^ 1}) {
            starts.clear();
            for (int64_t row = first; row < end; row += period) {
              if (row_kinds[row] == kind) starts.push_back(c.index(product.matrix, row, column));
            }
            if (!starts.empty()) visit({kind, column_kinds, starts});
          }
        }
      }
    }
  });
}

}  // namespace kb
