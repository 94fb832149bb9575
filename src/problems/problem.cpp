#include "problems/problem.h"

#include <cmath>

#include "problems/problem_set.h"
#include "support/error.h"

namespace kb {

void Problem::validate() const {
  const std::pair<const char*, int64_t> sizes[] = {
      {"M", m}, {"N", n}, {"K", k}, {"the batch count", batch}};
  for (const auto& [what, size] : sizes) {
    if (size < 1 || size > kMaxSize) {
      throw Error("{} is {}, but must be from 1 to {}", what, size, kMaxSize);
    }
  }
  if (dtype == Dtype::i32) throw Error("i32 is a result type, not an operand type");
  if (result != dtype && result != accumulator_of(dtype)) {
    throw Error("{} operands cannot give a result of {}", name_of(dtype), name_of(result));
  }
  const double operands = static_cast<double>(m + n) * k * size_of(dtype);
  if (batch * (operands + static_cast<double>(m) * n * size_of(result)) > kMaxBytes) {
    throw TooLarge("the matrices of {} would take more than the limit of 1 EiB", name());
  }
  if (const std::string conflict = epilogue_conflict(); !conflict.empty()) {
    throw Error("the epilogue {} does not suit {}: {}", to_string(epilogue), name_of(dtype),
                conflict);
  }
}

std::string Problem::epilogue_conflict() const {
  using enum EpilogueStep::Kind;
  for (const EpilogueStep& step : epilogue) {
    if (step.kind == requantize) {
      if (!is_integer(dtype)) return "requantize is for i8";
      if (result != dtype) return "requantize gives i8, not raw accumulators";
      if (&step != &epilogue.back()) return "requantize must come last";
    } else if (is_integer(dtype) && step.kind != bias && step.kind != relu) {
      return "integers take only bias, relu and requantize";
    }
  }
  return {};
}

std::string Problem::name() const {
  std::string text =
      fmt::format("gemm_{}_{}_{}_{}_{}{}{}", m, n, k, name_of(dtype),
                  name_of(accumulator_of(dtype)), trans_a ? "_tA" : "", trans_b ? "_tB" : "");
  if (batch != 1) text += fmt::format("_b{}", batch);
  for (const EpilogueStep& step : epilogue) {
    std::string word = to_string({step});
    std::erase(word, '=');
    text += '_' + word;
  }
  return text;
}

double Problem::parameter_of(const EpilogueStep& step) const {
  if (step.parameter) return *step.parameter;
  if (step.kind == EpilogueStep::Kind::pow) return 0.75;
  if (step.kind != EpilogueStep::Kind::requantize) return 0;
  // The product of two uniform i8 values deviates by 256^2 / 12, and a sum of k by sqrt(k) times
  // that. Three deviations reach the end of i8, so that few results saturate, but some do.
  return static_cast<float>(127 / (3 * (256.0 * 256 / 12) * std::sqrt(static_cast<double>(k))));
}

size_t ProblemHash::operator()(const Problem& problem) const {
  const int64_t fields[] = {
      problem.m, problem.n, problem.k, problem.batch,
      static_cast<int>(problem.dtype) * 4 + problem.trans_a * 2 + problem.trans_b};
  const std::hash<std::string_view> hash;
  return hash({reinterpret_cast<const char*>(fields), sizeof fields}) ^
         (problem.epilogue.empty() ? 0 : hash(to_string(problem.epilogue)));
}

}  // namespace kb
