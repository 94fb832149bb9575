#include "backends/common/fusion.h"

#include <algorithm>

#include "backends/common/keys.h"

namespace kb {
namespace {

static_assert(std::size(FusedSteps{}.steps) == kMaxEpilogueSteps);

constexpr std::string_view kFusedNames[] = {"bias",       "relu",         "gelu",
                                            "relu3_mask", "relu3_branch", "pow_accurate",
                                            "pow_fast",   "pow_libm",     "requantize"};

FusedFunction fused_function(std::string_view name) {
  return static_cast<FusedFunction>(std::ranges::find(kFusedNames, name) - kFusedNames);
}

// The worst error of a function alone, over max(1, |exact value|), with room for -ffast-math.
double tolerance_of(FusedStep step, bool is_double) {
  const double ulp = is_double ? 0x1p-52 : 0x1p-23;
  const double gain =
      std::max(1.0, step.parameter);  // The exponent multiplies a logarithm's error.
  switch (step.function) {
    case FusedFunction::gelu:
      return is_double ? 1e-13 : 4 * ulp;
    case FusedFunction::relu3_mask:
    case FusedFunction::relu3_branch:
      return 2 * ulp;
    case FusedFunction::pow_accurate:
    case FusedFunction::pow_libm:
      return 8 * ulp * gain;
    case FusedFunction::pow_fast:
      return 4e-5 * gain;
    default:
      return 0;
  }
}

}  // namespace

std::string_view name_of(FusedFunction function) { return kFusedNames[static_cast<int>(function)]; }

Fusion::Fusion(const BackendSetup& setup)
    : relu3_(fused_function("relu3_" + key_choice(setup, "relu3", {"mask", "branch"}))),
      pow_(fused_function("pow_" + key_choice(setup, "pow", {"accurate", "fast", "libm"}))) {}

FusedSteps Fusion::steps(const Problem& problem) const {
  // In the order of EpilogueStep::Kind.
  const FusedFunction functions[] = {
      FusedFunction::bias,      FusedFunction::relu, FusedFunction::gelu, relu3_, pow_,
      FusedFunction::requantize};
  FusedSteps fused{};
  for (const EpilogueStep& step : problem.epilogue) {
    fused.steps[fused.count++] = {functions[static_cast<int>(step.kind)],
                                  problem.parameter_of(step)};
  }
  return fused;
}

double Fusion::tolerance(const Problem& problem) const {
  const FusedSteps fused = steps(problem);
  double worst = 0;
  for (const FusedStep& step : std::span(fused.steps, fused.count)) {
    worst = std::max(worst, tolerance_of(step, problem.dtype() == Dtype::f64));
  }
  return worst;
}

std::string Fusion::variant(const Problem& problem) const {
  const FusedSteps fused = steps(problem);
  std::string text;
  for (const FusedFunction choice : {relu3_, pow_}) {
    if (std::ranges::count(std::span(fused.steps, fused.count), choice, &FusedStep::function) > 0) {
      text.append("+").append(name_of(choice));
    }
  }
  return text;
}

}  // namespace kb
