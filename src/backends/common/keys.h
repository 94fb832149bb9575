#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "support/text.h"

namespace kb {

// The value of a key that takes one of `choices`, by default the first. Throws Error for another.
inline std::string key_choice(const BackendSetup& setup, const std::string& key,
                              const std::vector<std::string>& choices) {
  std::string value = lower_case(setup.key(key, choices.front()));
  if (std::ranges::count(choices, value) == 0) {
    throw Error("unknown {}={}: choose from {}", key, setup.key(key), join(choices, ", "));
  }
  return value;
}

}  // namespace kb
