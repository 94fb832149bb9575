#pragma once

#include <map>
#include <string>
#include <vector>

namespace kb {

// The named sets of configs/flags.toml, and of a user's file in that format.
class FlagSets {
 public:
  // `user_file` may be empty. Throws Error with the line and the cause.
  explicit FlagSets(const std::string& user_file);

  // The flags that `text` means to a compiler that says `version` of itself. The text holds names
  // of sets, joined by + or spaces, and flags as they are: "native+fast_math -funroll-loops".
  std::vector<std::string> expand(const std::string& text, const std::string& version) const;

 private:
  using Words = std::vector<std::string>;

  void read(std::string_view text, const std::string& name);
  void append_set(const std::string& name, const std::string& version, Words users,
                  Words& flags) const;

  std::map<std::string, std::string> compilers_;              // The text that tells each by.
  std::map<std::string, std::map<std::string, Words>> sets_;  // By name, then by key.
};

}  // namespace kb
