#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/fields.h"

namespace kb {

// One value, as text, for each of some settings, in the order of the table of fields.
struct Combination {
  std::vector<std::pair<const Field*, std::string>> values;
  std::string label;  // What tells it from the other combinations, such as "weights packed".

  bool sets(std::string_view key) const;
  void apply_to(Problem& problem) const;  // Throws Error.
};

// The values that options, or the keys of a set, give to problem_settings().
class Settings {
 public:
  std::vector<std::string>& operator[](std::string_view key) { return values_[place_of(key)]; }
  const std::vector<std::string>& operator[](std::string_view key) const {
    return values_[place_of(key)];
  }

  // Every combination, the last setting changing fastest. Without values there is one, which
  // changes nothing. Throws Error for a value that suits no problem.
  std::vector<Combination> combinations() const;

  bool operator==(const Settings&) const = default;

 private:
  static size_t place_of(std::string_view key) {
    return &field_named(key) - problem_settings().data();
  }

  std::vector<std::vector<std::string>> values_{problem_settings().size()};
};

}  // namespace kb
