#include "cli/toml_keys.h"

#include <algorithm>
#include <cmath>

#include "problems/toml_set.h"
#include "support/text.h"

namespace kb {
namespace {

std::vector<std::string> keys_of(const Option& option) {
  std::vector<std::string> keys;
  for (const std::string& name : split(option.names, ",")) {
    if (name.starts_with("--")) keys.push_back(name.substr(2));
  }
  return keys;
}

bool answers_to(const Option& option, std::string key) {
  std::ranges::replace(key, '-', '_');
  const bool is_list = std::holds_alternative<std::vector<std::string>*>(option.target);
  return std::ranges::any_of(keys_of(option), [&](const std::string& name) {
    return key == name || (is_list && key == name + 's');
  });
}

void read_value(const std::string& key, const toml::node& node, const Option& option) {
  const auto must_be = [&](std::string_view what) {
    return error_at(node.source(), fmt::format("{} must be {}", key, what));
  };
  if (auto* const* flag = std::get_if<bool*>(&option.target)) {
    if (!node.is_boolean()) throw must_be("true or false");
    **flag = node.value_or(false);
  } else if (auto* const* integer = std::get_if<std::optional<int64_t>*>(&option.target)) {
    if (!node.is_integer()) throw must_be("a whole number, without quotes");
    **integer = node.value<int64_t>();
  } else if (auto* const* real = std::get_if<std::optional<double>*>(&option.target)) {
    const double value = node.is_number() ? node.value_or(-1.0) : -1;
    if (!std::isfinite(value) || value < 0) throw must_be("a number, 0 or more, without quotes");
    **real = value;
  } else if (auto* const* text = std::get_if<std::string*>(&option.target)) {
    if (!node.is_string()) throw must_be("one text in quotes");
    **text = node.value_or(std::string());
    if (!option.choices.empty() && std::ranges::count(option.choices, **text) == 0) {
      throw must_be("one of: " + join(option.choices, ", "));
    }
  } else if (const Field* const setting = find_setting(keys_of(option).back())) {
    try {
      *std::get<std::vector<std::string>*>(option.target) = setting_values(*setting, node);
    } catch (const Error& failure) {
      throw error_at(node.source(), failure.what());
    }
  } else {
    const auto word = [&](const toml::node& item) {
      if (!item.is_string() && !item.is_integer()) throw must_be("a text, or a list of texts");
      return item.is_string() ? item.value_or(std::string())
                              : std::to_string(item.value_or(int64_t{0}));
    };
    std::vector<std::string>& list = *std::get<std::vector<std::string>*>(option.target);
    list.clear();
    if (const toml::array* const items = node.as_array()) {
      for (const toml::node& item : *items) list.push_back(word(item));
    } else {
      list.push_back(word(node));
    }
  }
}

}  // namespace

Error error_at(const toml::source_region& place, std::string_view cause) {
  return Error("{}, line {}: {}", place.path ? *place.path : "", place.begin.line, cause);
}

void read_keys(const toml::table& table, const std::vector<Option>& options,
               const std::vector<std::string>& others) {
  std::vector<std::string> key_used(options.size());
  for (const auto& [toml_key, node] : table) {
    const std::string key(toml_key.str());
    const auto option =
        std::ranges::find_if(options, [&](const Option& one) { return answers_to(one, key); });
    if (option != options.end()) {
      const std::string twin = std::exchange(key_used[option - options.begin()], key);
      if (!twin.empty()) {
        throw error_at(toml_key.source(),
                       fmt::format("{} and {} are one key; keep one", twin, key));
      }
      read_value(key, node, *option);
    } else if (std::ranges::count(others, key) == 0) {
      std::vector<std::string> known = others;
      for (const Option& one : options) known.push_back(keys_of(one).back());
      std::ranges::sort(known);
      throw error_at(toml_key.source(), fmt::format("unknown key '{}'; the keys here are: {}", key,
                                                    join(known, ", ")));
    }
  }
}

}  // namespace kb
