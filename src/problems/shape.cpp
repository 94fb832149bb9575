#include "problems/shape.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "problems/fields.h"
#include "problems/problem_set.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

// The items of "{1,2}", or else `text` itself.
std::vector<std::string> items_of(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('{') || !text.ends_with('}')) return {std::string(text)};
  return split(text.substr(1, text.size() - 2), ", ");
}

// Empty if `text` is neither a size nor a list of sizes.
std::vector<int64_t> parse_size_list(std::string_view text) {
  std::vector<int64_t> sizes;
  for (const std::string& item : items_of(text)) {
    const std::optional<int64_t> size = parse_size(item);
    if (!size) return {};
    sizes.push_back(*size);
  }
  return sizes;
}

// Sets M from a size or from groups. False if `text` is neither.
bool parse_rows(std::string_view text, Problem& problem) {
  problem.groups.clear();
  if (text.find('+') == std::string_view::npos) {
    problem.m = parse_size(text).value_or(-1);
    return problem.m >= 0;
  }
  field_named("groups").parse(text, problem);
  problem.m = std::accumulate(problem.groups.begin(), problem.groups.end(), int64_t{0});
  return true;
}

}  // namespace

std::optional<int64_t> parse_size(std::string_view text) {
  if (text.empty()) return std::nullopt;
  int64_t size = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return std::nullopt;
    size = std::min(size * 10 + (digit - '0'), kMaxSize + 1);
  }
  if (size > kMaxSize) throw TooLarge("the size {:.40} is above the limit of {}", text, kMaxSize);
  return size;
}

std::string parse_layout(std::string_view text) {
  for (const char* const layout : {"NN", "NT", "TN", "TT"}) {
    if (lower_case(trim(text)) == lower_case(layout)) return layout;
  }
  throw Error("unknown layout '{}'; choose from NN, NT, TN, TT", text);
}

void set_layout(Problem& problem, std::string_view layout) {
  const std::string letters = parse_layout(layout);
  problem.a.transposed = letters[0] == 'T';
  problem.b.transposed = letters[1] == 'T';
}

std::vector<Problem> parse_shapes(std::string_view text, std::string_view layout) {
  const size_t colon = text.find(':');
  Problem problem;
  set_layout(problem, colon == std::string_view::npos ? layout : text.substr(colon + 1));

  const std::string sizes_text = lower_case(text.substr(0, colon));
  const auto not_a_shape = [&] {
    return Error(
        "'{:.100}' is not a shape such as 512x256x1024, 512x256x1024:NN (MxNxK:layout) or "
        "5+0+3x96x64 (groups of rows)",
        text);
  };
  const std::vector<std::string> parts = split(sizes_text, "x");
  if (parts.size() != 3 || std::ranges::count(sizes_text, 'x') != 2) throw not_a_shape();
  const std::vector<std::string> ms = items_of(parts[0]);
  const std::vector<int64_t> ns = parse_size_list(parts[1]);
  const std::vector<int64_t> ks = parse_size_list(parts[2]);
  if (ms.empty() || ns.empty() || ks.empty()) throw not_a_shape();

  std::vector<Problem> problems;
  ProblemLimit limit;
  for (const std::string& rows : ms) {
    if (!parse_rows(rows, problem)) throw not_a_shape();
    for (const int64_t n : ns) {
      for (const int64_t k : ks) {
        std::tie(problem.n, problem.k) = std::tie(n, k);
        if (problem.m == 0 || n == 0 || k == 0) throw Error("the shape {} has a size of 0", text);
        limit.count(problem);
        problems.push_back(problem);
      }
    }
  }
  return problems;
}

std::string shape_text(const Problem& problem) {
  return fmt::format("{}x{}x{}:{}",
                     field_named(problem.groups.empty() ? "M" : "groups").text(problem), problem.n,
                     problem.k, problem.layout());
}

}  // namespace kb
