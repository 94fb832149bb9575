#include "problems/shape.h"

#include <algorithm>
#include <tuple>

#include "problems/problem_set.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

// Empty if `text` is neither a size nor a list of sizes.
std::vector<int64_t> parse_size_list(std::string_view text) {
  text = trim(text);
  std::vector<std::string> pieces = {std::string(text)};
  if (text.starts_with('{') && text.ends_with('}')) {
    pieces = split(text.substr(1, text.size() - 2), ", ");
  }
  std::vector<int64_t> sizes;
  for (const std::string& piece : pieces) {
    const std::optional<int64_t> size = parse_size(piece);
    if (!size) return {};
    sizes.push_back(*size);
  }
  return sizes;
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
  std::vector<std::vector<int64_t>> sizes;
  for (const std::string& part : split(sizes_text, "x")) sizes.push_back(parse_size_list(part));
  if (sizes.size() != 3 || std::ranges::count(sizes_text, 'x') != 2 ||
      std::ranges::count(sizes, std::vector<int64_t>()) > 0) {
    throw Error("'{}' is not a shape such as 512x256x1024 or 512x256x1024:NN (MxNxK:layout)", text);
  }
  std::vector<Problem> problems;
  for (const int64_t m : sizes[0]) {
    for (const int64_t n : sizes[1]) {
      for (const int64_t k : sizes[2]) {
        std::tie(problem.m, problem.n, problem.k) = std::tie(m, n, k);
        if (m == 0 || n == 0 || k == 0) throw Error("the shape {} has a size of 0", text);
        problems.push_back(problem);
        check_problem_count(problems.size());
      }
    }
  }
  return problems;
}

}  // namespace kb
