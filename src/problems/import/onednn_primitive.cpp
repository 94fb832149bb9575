#include "problems/import/onednn_primitive.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "problems/import/scan.h"
#include "problems/shape.h"

namespace kb {
namespace {

struct Dimensions {
  static constexpr int kMaxRank = 12;
  int64_t sizes[kMaxRank] = {};
  int rank = 0;  // 0 if the text is not a list of sizes.

  explicit Dimensions(std::string_view text) {
    if (text.ends_with('x')) return;
    while (!text.empty()) {
      const std::optional<int64_t> size = parse_size(take_until(text, 'x'));
      if (!size || rank == kMaxRank) {
        rank = 0;
        return;
      }
      sizes[rank++] = *size;
    }
  }
  int64_t rows() const { return sizes[rank - 2]; }
  int64_t columns() const { return sizes[rank - 1]; }
};

int64_t size_product(int64_t a, int64_t b) {
  if (a * b > kMaxSize) throw TooLarge("sizes multiply to more than the limit of {}", kMaxSize);
  return a * b;
}

// A plain tag names the dimensions from the outermost in; x stands for c, d and so on.
bool is_plain(std::string_view layout) {
  return std::ranges::all_of(layout, [](char c) { return (c >= 'a' && c <= 'l') || c == 'x'; });
}

bool is_transposed(std::string_view layout, int rank, Call& call) {
  call.approximate(Approximation::packed, !is_plain(layout));
  if (!is_plain(layout) || layout.empty()) return false;
  char order[2 * Dimensions::kMaxRank + 2] = {};
  size_t size = 0;
  for (const char letter : layout.substr(0, Dimensions::kMaxRank)) {
    if (letter != 'x') order[size++] = letter;
    for (int i = 2; letter == 'x' && i < rank && size < Dimensions::kMaxRank; ++i) {
      order[size++] = static_cast<char>('a' + i);
    }
  }
  const size_t row = std::string_view(order).find(static_cast<char>('a' + rank - 2));
  const size_t column = std::string_view(order).find(static_cast<char>('a' + rank - 1));
  call.approximate(Approximation::strides, std::min(row, column) + 2 != size);
  return row > column;
}

// "mb8ic16": the size after each of `names`, in their order. Nothing if there is anything else.
template <size_t kCount>
std::optional<std::array<std::optional<int64_t>, kCount>> named_sizes(
    std::string_view text, const std::string_view (&names)[kCount]) {
  std::array<std::optional<int64_t>, kCount> sizes;
  while (!text.empty()) {
    if (take_prefix(text, "_")) continue;
    const size_t first = std::min(text.find_first_of(kDigits), text.size());
    const size_t end = std::min(text.find_first_not_of(kDigits, first), text.size());
    const auto* const name = std::ranges::find(names, text.substr(0, first));
    if (name == std::end(names) || first == end) return std::nullopt;
    sizes[name - names] = parse_size(text.substr(first, end - first));
    text.remove_prefix(end);
  }
  return sizes;
}

// "b2m3n4k5" as "2x3x5:2x5x4"; empty if it is not of that form. benchdnn wrote mb for b.
std::string dimensions_of_named(std::string_view text) {
  const auto sizes = named_sizes(text, {"b", "mb", "m", "n", "k"});
  if (!sizes) return "";
  const auto& [b, mb, m, n, k] = *sizes;
  if (!m || !n || !k) return "";
  const std::string batch = b || mb ? fmt::format("{}x", b.value_or(mb.value_or(1))) : "";
  return fmt::format("{0}{1}x{3}:{0}{3}x{2}", batch, *m, *n, *k);
}

}  // namespace

bool add_matmul(std::string_view sizes, OnednnPrimitive primitive, Workload& workload) {
  std::string rewritten;
  if (!sizes.empty() && !is_digit(sizes[0])) sizes = rewritten = dimensions_of_named(sizes);
  const Dimensions a(take_until(sizes, ':'));
  const Dimensions b(take_until(sizes, ':'));
  if (a.rank < 2 || a.rank != b.rank || a.columns() != b.rows()) return false;
  Call& call = primitive.call;
  Problem& problem = call.problem;
  problem = {.m = a.rows(), .n = b.columns(), .k = size_product(a.columns(), primitive.summed)};
  bool shares_a = false;
  bool shares_b = false;
  bool has_one_b = true;
  for (int i = 0; i + 2 < a.rank; ++i) {
    if (a.sizes[i] != b.sizes[i] && a.sizes[i] != 1 && b.sizes[i] != 1) return false;
    problem.batch = size_product(problem.batch, a.sizes[i] == 1 ? b.sizes[i] : a.sizes[i]);
    shares_a |= a.sizes[i] < b.sizes[i];
    shares_b |= b.sizes[i] < a.sizes[i];
    has_one_b &= b.sizes[i] == 1;
  }
  problem.a.transposed = is_transposed(primitive.source.layout, a.rank, call);
  problem.b.transposed = is_transposed(primitive.weights.layout, a.rank, call);
  const std::string_view result_layout = primitive.destination.layout;
  const bool trans_c = result_layout != "any" && is_transposed(result_layout, a.rank, call);
  if (shares_b && has_one_b && !problem.a.transposed && !trans_c) {
    workload.remark("a batch against one matrix of weights is taken as the equal, taller GEMM");
    problem.m = size_product(problem.m, std::exchange(problem.batch, 1));
  } else {
    call.approximate(Approximation::broadcast, shares_a || shares_b);
  }
  call.a_type = primitive.source.type;
  call.b_type = primitive.weights.type;
  call.c_type = primitive.destination.type;
  if (trans_c) call.transpose_result();
  workload.add(std::move(call));
  return true;
}

bool add_inner_product(std::string_view sizes, Propagation propagation, int64_t minibatch,
                       OnednnPrimitive primitive, Workload& workload) {
  const auto values = named_sizes(sizes, {"mb", "ic", "oc", "id", "ih", "iw"});
  if (!values) return false;
  const auto& [mb, ic, oc, depth, height, width] = *values;
  if (!ic || !oc) return false;
  // A missing inner extent repeats the outer one, as in benchdnn.
  const int64_t rows = height.value_or(depth.value_or(1));
  const int64_t inputs =
      size_product(size_product(*ic, depth.value_or(1)), size_product(rows, width.value_or(rows)));
  const int64_t samples = minibatch > 0 ? minibatch : mb.value_or(2);

  // Plainly the source is samples x inputs, the weights outputs x inputs, the destination
  // samples x outputs.
  Call& call = primitive.call;
  const auto turned = [&](const OnednnTensor& tensor) {
    call.approximate(Approximation::packed, !is_plain(tensor.layout));
    return is_plain(tensor.layout) && !tensor.layout.empty() && tensor.layout[0] != 'a';
  };
  const auto product = [&](Problem problem, const OnednnTensor& a, bool flip_a,
                           const OnednnTensor& b, bool flip_b, const OnednnTensor& c) {
    problem.a.transposed = turned(a) != flip_a;
    problem.b.transposed = turned(b) != flip_b;
    call.problem = std::move(problem);
    std::tie(call.a_type, call.b_type, call.c_type) = std::tie(a.type, b.type, c.type);
    if (turned(c)) call.transpose_result();
    workload.add(call);
  };
  const auto& [source, weights, destination, its_call, summed] = primitive;
  if (propagation == Propagation::forward) {
    product({samples, *oc, inputs}, source, false, weights, true, destination);
  } else if (propagation == Propagation::backward_data) {
    product({samples, inputs, *oc}, destination, false, weights, false, source);
  } else {
    product({*oc, inputs, samples}, destination, true, source, false, weights);
  }
  return true;
}

void approximate_attribute(std::string_view attribute, Call& call) {
  using enum Approximation;
  call.approximate(strides, attribute.starts_with("ld"));
  if (!take_prefix(attribute, "attr-")) return;
  call.approximate(post_ops, attribute.starts_with("post") || attribute.starts_with("dropout"));
  call.approximate(scales, attribute.starts_with("scales") || attribute.starts_with("oscale"));
  call.approximate(zero_points, attribute.starts_with("zero"));
  call.approximate(compute_type,
                   (attribute.starts_with("fpmath") || attribute.starts_with("acc")) &&
                       !contains(attribute, "strict"));
}

}  // namespace kb
