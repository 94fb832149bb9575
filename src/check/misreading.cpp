#include "check/misreading.h"

#include "check/scalars.h"
#include "support/text.h"

namespace kb {
namespace {

using Element = TestData::Element;

struct Misreading {
  std::string mistake;
  Problem problem;  // As the kernel seems to take it. It reads no memory that the true one lacks.
  bool keeps_strides = false;  // From one matrix to the next, it goes as the true problem does.
};

// The simplest come first.
std::vector<Misreading> misreadings_of(const Problem& problem) {
  std::vector<Misreading> all;
  const auto add = [&](const std::string& mistake, const std::function<void(Problem&)>& change) {
    Problem changed = problem;
    change(changed);
    if (changed != problem) all.push_back({mistake, changed});
  };
  for (const std::string_view ignored : {"a", "b", "c", "ab", "ac", "bc", "abc"}) {
    std::vector<std::string> names;
    for (const char name : ignored) names.push_back(std::string("ld") + name);
    add("ignores " + join(names, " and "), [&](Problem& p) {
      for (const char name : ignored) (name == 'a' ? p.a : name == 'b' ? p.b : p.c).padding = 0;
    });
  }
  for (size_t i = 0, count = all.size(); i < count; ++i) {
    all.push_back({all[i].mistake, all[i].problem, true});
  }
  add("ignores alpha", [](Problem& p) { p.alpha = 1; });
  add("ignores beta", [](Problem& p) { p.beta = 0; });
  add("ignores alpha and beta", [](Problem& p) { p.alpha = 1, p.beta = 0; });
  if (problem.beta != 0) {
    add("takes beta as 1", [](Problem& p) { p.beta = 1; });
    add("multiplies beta C by alpha too", [](Problem& p) { p.beta *= p.alpha; });
  }
  if (problem.batch > 1) {
    add("uses the first A for the whole batch", [](Problem& p) { p.a.broadcast = true; });
    add("uses the first B for the whole batch", [](Problem& p) { p.b.broadcast = true; });
  }
  if (problem.dtype() == Dtype::u8) {
    add("takes A as signed", [](Problem& p) { p.a.format = Dtype::i8; });
    add("takes B as unsigned", [](Problem& p) { p.b.format = Dtype::u8; });
  }
  for (const Dtype other : kOperandDtypes) {
    if (!is_fp8(problem.dtype()) || !is_fp8(other)) continue;
    const std::string_view name = name_of(other);
    add(fmt::format("takes A and B as {}", name),
        [&](Problem& p) { p.a.format = p.b.format = other; });
    if (problem.has_raw_accumulators()) continue;
    add(fmt::format("takes C as {}", name), [&](Problem& p) { p.c.format = other; });
    add(fmt::format("takes A, B and C as {}", name), [&](Problem& p) { p.set_dtype(other); });
  }
  return all;
}

// Holds a few elements of an output against plain loops over the operands in memory.
class Evidence {
 public:
  Evidence(const Output& output, const Operands& operands) : output_(output), operands_(operands) {
    constexpr int64_t kElements = 24;
    const TestData& data = output.data();
    const int64_t rows = data.problem().batch * data.problem().m;
    const int64_t columns = data.problem().n;
    for (int64_t i = 0; i < rows * columns && std::ssize(wrong_) < kElements; ++i) {
      const Element at = data.element(i / columns, i % columns);
      if (!output.is_right_at(at)) wrong_.push_back(at);
    }
    Random random(0);
    for (int64_t i = 0; i < kElements; ++i) {
      const auto row = static_cast<int64_t>(random.next() % rows);
      anywhere_.push_back(data.element(row, static_cast<int64_t>(random.next() % columns)));
    }
  }

  bool is_empty() const { return wrong_.empty(); }
  int64_t first_wrong_matrix() const { return wrong_.front().matrix; }

  bool supports(const Misreading& taken) const {
    return explains(taken, wrong_, -1) && std::ranges::none_of(anywhere_, [&](Element at) {
             return compare(taken, at, at.matrix) == Match::no;
           });
  }

  // Whether the first group with a fault was multiplied by the B of another.
  bool supports_b_of(int64_t group) const {
    std::vector<Element> in_group = wrong_;
    std::erase_if(in_group, [&](Element at) { return at.matrix != first_wrong_matrix(); });
    return explains({"", output_.data().problem()}, in_group, group);
  }

 private:
  enum class Match { no, yes, unknown };

  bool explains(const Misreading& taken, const std::vector<Element>& elements,
                int64_t b_matrix) const {
    constexpr int64_t kBeyondChance = 4;
    int64_t matches = 0;
    for (const Element& at : elements) {
      const Match match = compare(taken, at, b_matrix < 0 ? at.matrix : b_matrix);
      if (match == Match::no) return false;
      if (match == Match::yes) ++matches;
    }
    return matches >= std::min(kBeyondChance, std::ssize(elements));
  }

  Match compare(const Misreading& misreading, Element at, int64_t b_matrix) const {
    const TestData& data = output_.data();
    const Problem& taken = misreading.problem;
    const Problem& strides = misreading.keeps_strides ? data.problem() : taken;
    const int64_t first_a = strides.a_view().index(at.matrix, 0, 0);
    const int64_t first_b = strides.b_view().index(b_matrix, 0, 0);
    const int64_t first_c = strides.c_view().index(at.matrix, 0, 0);
    const View a = taken.a_view();
    const View b = taken.b_view();
    const View c = taken.c_view();
    Terms terms = data.reference().terms(data.kind_of_row(at), data.kind_of_column(at));
    long double product = 0;
    terms.magnitude = 0;
    for (int64_t k = 0; k < taken.k; ++k) {
      const double term = a.format.decode(operands_.a, first_a + a.index(0, at.row, k)) *
                          b.format.decode(operands_.b, first_b + b.index(0, k, at.column));
      product += term;
      terms.magnitude += std::abs(term);
    }
    terms.product = static_cast<double>(product);
    std::byte stored_c[sizeof terms.c];
    data.problem().c.format.encode(terms.c, stored_c, 0);
    terms.c = c.format.decode(stored_c, 0);

    const double found = c.format.decode(output_.c(), first_c + c.index(0, at.row, at.column));
    // A NaN can come from anywhere, and kernels differ on overflow.
    if (!std::isfinite(terms.product + terms.c)) return Match::unknown;
    const Expected expected = expected_result(taken, data.facts(), terms);
    if (std::abs(expected.value) + expected.tolerance >= any_finite(c.format).tolerance) {
      return Match::unknown;
    }
    return is_within(found, expected, c.format) ? Match::yes : Match::no;
  }

  const Output& output_;
  Operands operands_;
  std::vector<Element> wrong_;
  std::vector<Element> anywhere_;
};

}  // namespace

std::string find_misreading(const Output& output, const Operands& operands) {
  if (output.calls() > 1) return "";
  const Problem& problem = output.data().problem();
  const Evidence evidence(output, operands);
  if (evidence.is_empty()) return "";
  for (const Misreading& misreading : misreadings_of(problem)) {
    if (evidence.supports(misreading)) return "the kernel " + misreading.mistake;
  }
  for (int64_t group = 0; group < std::ssize(problem.groups); ++group) {
    if (!evidence.supports_b_of(group)) continue;
    // The B of all empty groups are alike.
    return fmt::format(
        "the kernel uses the B of {} in group {}",
        problem.groups[group] == 0 ? "an empty group" : fmt::format("group {}", group),
        evidence.first_wrong_matrix());
  }
  return "";
}

}  // namespace kb
