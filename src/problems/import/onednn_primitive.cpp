#include "problems/import/onednn_primitive.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "problems/import/scan.h"
#include "problems/shape.h"
#include "support/text.h"

namespace kb {
namespace {

int64_t size_product(int64_t a, int64_t b) {
  if (a * b > kMaxSize) throw TooLarge("sizes multiply to more than the limit of {}", kMaxSize);
  return a * b;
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

// The rows of each group, from what follows "0:" in --grouped: "4:5+0+3+4", or a profile, as in
// "4:hot.80". Empty if that is garbled.
std::vector<int64_t> group_rows(std::string_view text, int64_t rows, Call& call) {
  const int64_t count = parse_size(take_until(text, ':')).value_or(0);
  if (count == 0 || count > kMaxGroups) return {};
  text = take_until(text, ':');
  std::vector<int64_t> groups;
  if (text.empty() || is_digit(text[0])) {
    while (!text.empty()) {
      const std::optional<int64_t> size = parse_size(take_until(text, '+'));
      if (!size) return {};
      groups.push_back(*size);
    }
    return groups;
  }
  const std::string_view profile = take_until(text, '.');
  if (profile != "hot" && profile != "balanced" && profile != "decode") return {};
  call.approximate(Approximation::routing, profile == "balanced");
  if (profile == "hot" && count > 1) {
    groups.push_back(rows * std::min<int64_t>(parse_size(text).value_or(50), 100) / 100);
    rows -= groups[0];
  }
  const int64_t even = count - std::ssize(groups);
  for (int64_t i = 0; i < even; ++i) groups.push_back(rows / even + (i < rows % even ? 1 : 0));
  return groups;
}

// Multiplies out the batch, which it gives to `result` too. False if the sizes do not fit.
bool read_batch(const Dimensions& a, const Dimensions& b, Dimensions& result, Call& call) {
  Problem& problem = call.problem;
  int64_t of_a = 1;
  int64_t of_b = 1;
  for (int i = 0; i + 2 < a.rank; ++i) {
    if (a.sizes[i] != b.sizes[i] && a.sizes[i] != 1 && b.sizes[i] != 1) return false;
    result.sizes[i] = a.sizes[i] == 1 ? b.sizes[i] : a.sizes[i];
    problem.batch = size_product(problem.batch, result.sizes[i]);
    of_a = size_product(of_a, a.sizes[i]);
    of_b = size_product(of_b, b.sizes[i]);
  }
  for (const auto& [operand, matrices] :
       {std::pair(&problem.a, of_a), std::pair(&problem.b, of_b)}) {
    operand->broadcast |= matrices == 1 && problem.batch > 1;
    call.approximate(Approximation::broadcast, matrices > 1 && matrices < problem.batch);
  }
  return true;
}

// Unlike the other operands, weights that were left to the library were reordered once.
Operand weights_of(const OnednnTensor& tensor, const Dimensions& dimensions, Call& call) {
  Operand operand = operand_of(tensor, dimensions, call);
  operand.constant |= tensor.is_any;
  return operand;
}

void read_post_ops(std::string_view steps, Call& call) {
  if (take_prefix(steps, "'")) steps = take_until(steps, '\'');
  for (bool is_first = true; !steps.empty(); is_first = false) {
    std::string_view step = take_until(steps, contains(steps, ";") ? ';' : '+');
    const bool is_sum = take_until(step, ':') == "sum";
    if (is_sum) call.problem.beta = parse_real(take_until(step, ':')).value_or(1);
    call.approximate(Approximation::post_ops, !is_sum || !is_first);
  }
}

}  // namespace

bool add_matmul(std::string_view sizes, OnednnPrimitive primitive, Workload& workload) {
  std::string rewritten;
  if (!sizes.empty() && !is_digit(sizes[0])) sizes = rewritten = dimensions_of_named(sizes);
  const Dimensions a(take_until(sizes, ':'));
  const Dimensions b(take_until(sizes, ':'));
  const bool is_grouped = !primitive.groups.empty();
  if (is_grouped ? a.rank != 2 || b.rank != 3 : a.rank < 2 || a.rank != b.rank) return false;
  if (a.columns() != b.rows()) return false;
  Call& call = primitive.call;
  Problem& problem = call.problem;
  problem.m = a.rows();
  problem.n = b.columns();
  problem.k = size_product(a.columns(), primitive.summed);
  problem.a = operand_of(primitive.source, a, call);
  problem.b = weights_of(primitive.weights, b, call);
  Dimensions c = a;
  c.sizes[c.rank - 1] = problem.n;
  if (!read_batch(a, b, c, call)) return false;
  problem.c = operand_of(primitive.destination, c, call);
  const bool trans_c = std::exchange(problem.c.transposed, false);

  if (is_grouped) {
    problem.groups = group_rows(primitive.groups, problem.m, call);
    if (trans_c || std::ssize(problem.groups) != b.sizes[0] ||
        std::reduce(problem.groups.begin(), problem.groups.end()) != problem.m) {
      return false;
    }
    if (problem.groups.size() == 1) problem.groups.clear();
  } else if (problem.b.broadcast && !problem.a.broadcast && !problem.a.transposed && !trans_c) {
    workload.remark("a batch against one matrix of weights is taken as the equal, taller GEMM");
    problem.m = size_product(problem.m, std::exchange(problem.batch, 1));
  }
  for (const auto& [operand, leading] :
       {std::pair(&problem.a, primitive.lda), std::pair(&problem.b, primitive.ldb)}) {
    if (leading == 0) continue;
    const View view = operand == &problem.a ? problem.a_view() : problem.b_view();
    call.set_strides(*operand, {static_cast<double>(view.stored_rows()),
                                static_cast<double>(view.stored_columns()), leading});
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
  const auto stored = [&](OnednnTensor tensor, int64_t outer, int64_t inner) {
    if (tensor.is_plain() && !tensor.layout.empty()) {
      tensor.layout = tensor.layout[0] == 'a' ? "ab" : "ba";
    }
    return operand_of(tensor, {outer, inner}, call);
  };
  struct Matrix {
    Operand operand;
    std::string_view type;

    Matrix transpose() const {
      Matrix other = *this;
      other.operand.transposed = !operand.transposed;
      return other;
    }
  };
  const Matrix source{stored(primitive.source, samples, inputs), primitive.source.type};
  Matrix weights{stored(primitive.weights, *oc, inputs), primitive.weights.type};
  weights.operand.constant |=
      primitive.weights.is_any && propagation != Propagation::backward_weights;
  const Matrix destination{stored(primitive.destination, samples, *oc), primitive.destination.type};

  Problem& p = call.problem;
  const auto product = [&](std::array<int64_t, 3> mnk, const Matrix& a, const Matrix& b,
                           const Matrix& c) {
    std::tie(p.m, p.n, p.k) = std::tuple_cat(mnk);
    std::tie(p.a, p.b, p.c) = std::tie(a.operand, b.operand, c.operand);
    std::tie(call.a_type, call.b_type, call.c_type) = std::tie(a.type, b.type, c.type);
  };
  if (propagation == Propagation::forward) {
    product({samples, *oc, inputs}, source, weights.transpose(), destination);
  } else if (propagation == Propagation::backward_data) {
    product({samples, inputs, *oc}, destination, weights, source);
  } else {
    product({*oc, inputs, samples}, destination.transpose(), source, weights);
  }
  if (std::exchange(p.c.transposed, false)) call.transpose_result();
  workload.add(std::move(call));
  return true;
}

void read_attribute(std::string_view name, std::string_view value, Call& call) {
  using enum Approximation;
  if (!take_prefix(name, "attr-")) return;
  if (name == "post-ops") return read_post_ops(value, call);
  // One scale for the whole result, whose value is known.
  if (name == "oscale" && (take_prefix(value, "common:") || take_prefix(value, "0:"))) {
    const std::optional<double> alpha = parse_real(take_until(value, '*'));
    call.problem.alpha = alpha.value_or(1);
    if (alpha) return;
  }
  call.approximate(post_ops, name == "dropout");
  call.approximate(scales, name == "scales" || name == "oscale");
  call.approximate(zero_points, name.starts_with("zero"));
  call.approximate(compute_type,
                   (name == "fpmath" || name.starts_with("acc")) && !contains(value, "strict"));
}

}  // namespace kb
