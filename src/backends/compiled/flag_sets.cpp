#include "backends/compiled/flag_sets.h"

#include <algorithm>

#include "support/embedded.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "support/toml.h"

namespace kb {

std::span<const EmbeddedFile> flag_set_files();

namespace {

Error error_at(const toml::source_region& place, std::string_view cause) {
  return Error("{}, line {}: {}", *place.path, place.begin.line, cause);
}

const toml::table& table_at(const toml::node& node, std::string_view key) {
  if (!node.is_table()) throw error_at(node.source(), fmt::format("{} must be a table", key));
  return *node.as_table();
}

std::string text_at(const toml::node& node) {
  if (!node.is_string()) throw error_at(node.source(), "expected text in quotes");
  return node.as_string()->get();
}

// A list or one text. An item may hold several flags, as a command line does.
std::vector<std::string> words_at(const toml::node& node) {
  if (!node.is_array()) return split(text_at(node), " \t\n");
  std::string all;
  for (const toml::node& item : *node.as_array()) all += text_at(item) + ' ';
  return split(all, " \t\n");
}

template <class Map>
std::string keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return join(keys, ", ");
}

}  // namespace

FlagSets::FlagSets(const std::string& user_file) {
  read(flag_set_files().front().text, "the built-in flags.toml");
  if (!user_file.empty()) read(read_file(user_file), user_file);
}

void FlagSets::read(std::string_view text, const std::string& name) {
  toml::table file;
  try {
    file = parse_toml(text, name);
  } catch (const toml::parse_error& error) {
    throw error_at(error.source(), error.description());
  }
  // Keys come sorted, so the compilers are known before the sets.
  for (const auto& [key, node] : file) {
    if (key == "compilers") {
      for (const auto& [compiler, mark] : table_at(node, key)) {
        compilers_[std::string(compiler)] = text_at(mark);
      }
    } else if (key == "sets") {
      for (const auto& [set_name, set_node] : table_at(node, key)) {
        auto& set = sets_[std::string(set_name)] = {};
        for (const auto& [part_key, words] : table_at(set_node, set_name)) {
          const std::string part(part_key);
          if (part != "uses" && part != "common" && !compilers_.contains(part)) {
            throw error_at(words.source(),
                           fmt::format("unknown key '{}'; a set takes uses, common, {}", part,
                                       keys_of(compilers_)));
          }
          set[part] = words_at(words);
        }
      }
    } else if (key != "version") {
      throw error_at(
          node.source(),
          fmt::format("unknown key '{}'; expected version, [compilers] or [sets.NAME]", key.str()));
    } else if (node.value_exact<int64_t>() != 1) {
      throw error_at(node.source(), "this kernel-bench reads flag files of version 1");
    }
  }
}

std::vector<std::string> FlagSets::expand(const std::string& text,
                                          const std::string& version) const {
  Words flags;
  bool after_flag = false;
  for (const std::string& word : split(text, " \t\n")) {
    // The value of the flag before it, as in "--param max-unroll-times=4".
    const bool is_value = after_flag && word.find_first_of("=/") < word.find("+-");
    // A flag runs to the end of its word, since it may hold a + itself.
    const size_t flag = word.starts_with('-') || is_value ? 0 : word.find("+-");
    for (const std::string& name : split(word.substr(0, flag), "+")) {
      append_set(name, version, {}, flags);
    }
    after_flag = flag != std::string::npos;
    if (after_flag) flags.push_back(word.substr(flag + (flag > 0)));
  }
  return flags;
}

void FlagSets::append_set(const std::string& name, const std::string& version, Words users,
                          Words& flags) const {
  constexpr size_t kMostFlags = 10000;
  if (!sets_.contains(name)) {
    throw Error("unknown flag set '{}'; the sets are: {}", name, keys_of(sets_));
  }
  if (std::ranges::count(users, name) > 0) throw Error("the flag set '{}' uses itself", name);
  if (flags.size() > kMostFlags) {
    throw Error("the flag set '{}' makes over {} flags", name, kMostFlags);
  }
  users.push_back(name);
  auto set = sets_.at(name);
  for (const std::string& used : set["uses"]) append_set(used, version, users, flags);
  std::ranges::copy(set["common"], std::back_inserter(flags));
  for (const auto& [compiler, mark] : compilers_) {
    if (version.find(mark) != std::string::npos) {
      std::ranges::copy(set[compiler], std::back_inserter(flags));
    }
  }
}

}  // namespace kb
