#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/factor.h"
#include "check/ranges.h"
#include "check/reference.h"
#include "problems/products.h"

namespace kb {

// A backend did something other than compute the product. The message locates the fault.
class WrongResult : public Error {
  using Error::Error;
};

// The random operands of one problem, and the knowledge of what their product must be.
class TestData {
 public:
  // A row of op(A) or a column of op(B), numbered through that input's matrices.
  struct Line {
    Input input;
    int64_t index;
  };
  // Of C. `matrix` is the member of the batch, or the group that the row belongs to.
  struct Element {
    int64_t matrix;
    int64_t row;
    int64_t column;
  };
  // Pieces of rows of C that must all hold the same values.
  struct LikeRows {
    int64_t kind;
    std::span<const uint8_t> column_kinds;
    std::span<const int64_t> starts;  // In elements.
  };
  static constexpr int64_t kWidestPiece = 2048;

  // The work is shared among `cpus`. Throws Unsupported if no operands suit the problem.
  TestData(const Problem& problem, const GemmFacts& facts, int64_t seed, std::span<const int> cpus);
  TestData(const TestData&) = delete;

  // An upper bound on the memory that this takes, besides the operands themselves.
  static int64_t bytes_needed(const Problem& problem);

  const Problem& problem() const { return problem_; }
  const GemmFacts& facts() const { return facts_; }
  const Products& products() const { return products_; }
  const Reference& reference() const { return *reference_; }
  std::span<const int> cpus() const { return cpus_; }
  std::string note() const { return note_on_ranges(problem_, ranges_, *reference_); }
  int64_t calls_in_range() const { return calls_in_range_; }

  // Other values, with other periods than the first.
  void draw_again();
  // The lines that calls use, which leaves out those of empty groups.
  int64_t lines_in_use(Input input) const;
  Line line_in_use(Input input, int64_t number) const;
  void negate(Line line) { (line.input == Input::a ? a_ : b_)->negate(line.index); }

  void fill(std::byte* a, std::byte* b, std::byte* bias) const;
  void write_line(Line line, std::byte* operand) const;
  // Writes what C holds before a first call, and leaves its padding. With a beta of 0, every
  // element is wrong, so that one left unwritten fails.
  void reset_c(std::byte* c, std::span<const int> cpus) const;
  bool is_as_reset(const void* c, Element element) const;
  void check_inputs(const Operands& operands) const;  // Throws WrongResult.

  Element element(int64_t row, int64_t column) const;  // The row is numbered through the batch.
  int64_t kind_of_row(Element at) const { return a_->kinds_of(at.matrix)[at.row]; }
  int64_t kind_of_column(Element at) const { return b_->kinds_of(at.matrix)[at.column]; }
  // Covers all of C, so that values can be looked up once and then used at vector speed.
  void for_like_rows(std::span<const int> cpus,
                     const std::function<void(const LikeRows&)>& visit) const;

 private:
  struct Pattern;

  void draw(const Pattern& pattern);
  void draw_values(const Pattern& pattern);
  void draw_reset_values(const std::vector<std::byte>& c);
  const Factor& factor(Input input) const { return input == Input::a ? *a_ : *b_; }
  void check_unchanged(Input input, const void* operand) const;

  Problem problem_;
  GemmFacts facts_;
  Products products_;
  std::span<const int> cpus_;
  Random random_;
  Ranges ranges_{};
  std::optional<Factor> a_;
  std::optional<Factor> b_;
  std::vector<std::byte> bias_;
  std::optional<Reference> reference_;
  std::vector<std::byte> reset_values_;  // As stored, in the order of the reference's table.
  int64_t calls_in_range_ = 0;
};

int64_t bias_bytes(const Problem& problem);

// Such as "[5,7] of batch 2".
std::string place_name(const Problem& problem, int64_t matrix, int64_t row, int64_t column);

}  // namespace kb
