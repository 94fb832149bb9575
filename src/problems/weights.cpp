#include "problems/weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace kb {
namespace {

using WeightShape = std::array<int64_t, 3>;

double elements_of(const WeightShape& shape) { return 1.0 * shape[0] * shape[1] * shape[2]; }

// A batch with a matrix for each product, as in attention, multiplies activations alone.
std::optional<WeightShape> weight_shape(const Problem& p) {
  const Operand& weights = p.input(p.weights_in);
  if (p.batch > 1 && !weights.broadcast && !weights.constant) return std::nullopt;
  return WeightShape{p.view(p.weights_in).matrices, p.k, p.weights_in == Input::a ? p.m : p.n};
}

// In a log, TN is the gradient of the weights, which multiplies activations too.
std::optional<WeightShape> layer_shape(const Problem& p) {
  return p.layout() == "TN" && !p.has_constant_weights() ? std::nullopt : weight_shape(p);
}

}  // namespace

bool has_more_calls_than_layers(std::span<const Listed> problems) {
  return std::ranges::any_of(problems,
                             [](const Listed& one) { return one.entry.count > kMostLayers; });
}

double weight_bytes(std::span<const Listed> problems, std::span<const Dtype> dtypes,
                    std::optional<Input> weights_in) {
  struct Use {
    WeightShape shape;
    size_t problem;  // Its hash. The layers of one problem add up over its tags.
    double bytes;
  };
  std::vector<Use> uses;
  for (const Listed& listed : problems) {
    Problem problem = listed.entry.problem;
    problem.weights_in = weights_in.value_or(problem.weights_in);
    const std::optional<WeightShape> shape = weight_shape(problem);
    if (!shape) continue;
    const Dtype dtype = dtypes.empty() ? problem.dtype() : std::ranges::max(dtypes, {}, size_of);
    uses.push_back(
        {*shape, ProblemHash()(problem),
         elements_of(*shape) * static_cast<double>(size_of(dtype) * listed.entry.layers)});
  }
  std::ranges::sort(uses, {}, [](const Use& use) { return std::tie(use.shape, use.problem); });
  double total = 0;
  double of_shape = 0;
  double of_problem = 0;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (i == 0 || uses[i].shape != uses[i - 1].shape) total += std::exchange(of_shape, 0);
    if (of_shape == 0 || uses[i].problem != uses[i - 1].problem) of_problem = 0;
    of_shape = std::max(of_shape, of_problem += uses[i].bytes);
  }
  return total + of_shape;
}

void estimate_layers(std::span<Listed> problems) {
  constexpr double kLarge = 1.0 / 8;  // Of the largest. Smaller ones may be a program's set-up.
  std::map<WeightShape, double> calls;
  double largest = 0;
  for (const Listed& listed : problems) {
    if (const std::optional<WeightShape> shape = layer_shape(listed.entry.problem)) {
      calls[*shape] += static_cast<double>(listed.entry.count);
      largest = std::max(largest, elements_of(*shape));
    }
  }
  double passes = HUGE_VAL;
  for (const auto& [shape, count] : calls) {
    if (elements_of(shape) >= kLarge * largest) passes = std::min(passes, count);
  }
  for (Listed& listed : problems) {
    const std::optional<WeightShape> shape = layer_shape(listed.entry.problem);
    const double layers = shape ? std::round(calls[*shape] / passes) : 1;
    listed.entry.layers =
        static_cast<int64_t>(std::clamp(layers, 1.0, static_cast<double>(listed.entry.count)));
  }
}

}  // namespace kb
