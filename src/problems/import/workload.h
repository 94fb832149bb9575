#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "problems/import/call.h"
#include "problems/import/import.h"

namespace kb {

// Collects a file's calls in memory that grows with the distinct problems only, and keeps
// account of everything that is skipped or changed.
class Workload {
 public:
  Workload(const Path& file, const ImportOptions& import_options);

  void add(Call call);  // Throws Error for a bad problem, and TooLarge.
  void skip(std::string_view reason, int64_t count = 1);
  void skip_unreadable() { skip("cut short, garbled or without sizes"); }
  // Runs `read`, which adds `count` calls; if they are too large, they are skipped.
  void skip_if_too_large(int64_t count, const auto& read) {
    try {
      read();
    } catch (const TooLarge&) {
      skip("too large, with a size of 2^31 or more, or over the limit of 1 EiB", count);
    }
  }
  void skip_other_operation(std::string_view name, int64_t count = 1);
  void remark(std::string_view text);  // Told once, however often it is made.

  std::string place() const;  // "FILE, line N"
  // Throws Error if nothing was taken.
  ProblemSet finish(std::string_view format_name) &&;

  const ImportOptions options;
  std::string file_name;  // Of the file in hand: benchdnn files nest.
  int64_t line = 0;
  std::vector<Path> nested_files;
  bool repeats_are_calls = true;  // Not so in a result file, which has a row for each backend.
  bool is_log = false;            // Its counts may span many passes through a model.

 private:
  struct Tally {
    double calls = 0;
    std::string first_place;
  };
  using Tallies = std::map<std::string, Tally, std::less<>>;
  struct Key {
    Problem problem;
    std::string tag;
    bool has_dtype;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  bool resolve_types(Call& call, Listed& listed);
  void note_address(size_t position, std::string_view address);
  void set_layers_from_calls();
  void count_in(Tallies& tallies, std::string_view name, int64_t count) const;

  std::string default_tag_;
  std::vector<Listed> problems_;
  ProblemLimit limit_;
  std::unordered_map<Key, size_t, KeyHash> positions_;
  std::unordered_map<size_t, std::unordered_set<size_t>> addresses_;  // Hashes, by position.
  bool states_layers_ = false;
  Tallies skipped_;
  Tallies other_operations_;
  std::vector<std::string> remarks_;
  std::array<double, static_cast<size_t>(Approximation::count_)> approximated_{};
};

}  // namespace kb
