#include "problems/epilogue.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

struct StepSyntax {
  std::string_view name;
  double least_parameter = 0;  // Both are 0 where there is none.
  double greatest_parameter = 0;
};

// In the order of EpilogueStep::Kind.
constexpr StepSyntax kStepSyntax[] = {{"bias"},  {"relu"},          {"gelu"},
                                      {"relu3"}, {"pow", 1e-3, 16}, {"requantize", 1e-12, 1e3}};

EpilogueStep parse_step(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view name = trim(text.substr(0, equals));
  const auto* const syntax = std::ranges::find(kStepSyntax, name, &StepSyntax::name);
  if (syntax == std::end(kStepSyntax)) {
    throw Error(
        "unknown epilogue '{}'; choose from bias, relu, gelu, relu3, pow[=EXPONENT] and "
        "requantize[=SCALE], joined by +",
        name);
  }
  EpilogueStep step{static_cast<EpilogueStep::Kind>(syntax - kStepSyntax)};
  if (equals == std::string_view::npos) return step;
  if (syntax->greatest_parameter == 0) throw Error("the epilogue {} takes no value", name);
  const std::string_view value = trim(text.substr(equals + 1));
  step.parameter = parse_real(value);
  if (!(step.parameter >= syntax->least_parameter &&
        step.parameter <= syntax->greatest_parameter)) {
    throw Error("the epilogue {} takes a number from {} to {}, not '{}'", name,
                syntax->least_parameter, syntax->greatest_parameter, value);
  }
  return step;
}

}  // namespace

Epilogue parse_epilogue(std::string_view text) {
  Epilogue epilogue;
  for (const std::string& step : split(lower_case(trim(text)), "+,")) {
    if (step == "none") continue;
    if (epilogue.size() == kMaxEpilogueSteps) {
      throw Error("an epilogue has at most {} steps", kMaxEpilogueSteps);
    }
    epilogue.push_back(parse_step(step));
  }
  return epilogue;
}

std::string to_string(const Epilogue& epilogue) {
  std::string text;
  for (const EpilogueStep& step : epilogue) {
    text.append(text.empty() ? "" : "+").append(kStepSyntax[static_cast<int>(step.kind)].name);
    if (step.parameter) text += fmt::format("={}", *step.parameter);
  }
  return text;
}

}  // namespace kb
