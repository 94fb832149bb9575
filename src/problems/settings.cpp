#include "problems/settings.h"

#include <algorithm>

#include "problems/sources.h"
#include "support/error.h"

namespace kb {

bool Combination::sets(std::string_view key) const {
  return std::ranges::any_of(values, [&](const auto& value) { return value.first->key == key; });
}

void Combination::apply_to(Problem& problem) const {
  for (const auto& [setting, text] : values) setting->parse(text, problem);
}

std::vector<Combination> Settings::combinations() const {
  constexpr size_t kMostCombinations = 1000;
  std::vector<Combination> combinations(1);
  for (const Field& setting : problem_settings()) {
    if ((*this)[setting.key].empty()) continue;
    const std::vector<std::string> texts = option_values((*this)[setting.key]);
    if (texts.empty()) throw Error("{} needs a value", setting.key);
    if (combinations.size() * texts.size() > kMostCombinations) {
      throw Error("the settings have more than the limit of {} combinations", kMostCombinations);
    }
    for (const std::string& text : texts) {
      Problem smallest;
      setting.parse(text, smallest);
    }
    for (const Combination& earlier : std::exchange(combinations, {})) {
      for (const std::string& text : texts) {
        Combination& combination = combinations.emplace_back(earlier);
        combination.values.emplace_back(&setting, text);
        if (texts.size() == 1) continue;
        combination.label +=
            fmt::format("{}{} {}", earlier.label.empty() ? "" : ", ", setting.key, text);
      }
    }
  }
  return combinations;
}

}  // namespace kb
