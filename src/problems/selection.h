#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "problems/problem.h"
#include "support/files.h"

namespace kb {

// The selection options as typed, on the command line or in a sweep file.
struct Selection {
  std::vector<std::string> dtypes;
  std::vector<std::string> tags;
  std::string tag_regex;
  std::string config_regex;
  std::vector<std::string> variants;
  std::optional<int64_t> max_kernels;
  std::vector<std::string> shapes;
  std::vector<std::string> problem_files;
  std::vector<std::string> tokens;
  bool column_major = false;  // Of the CSV tables among `problem_files`.
  bool raw_accumulators = false;
  std::optional<int64_t> batch_count;
  std::string epilogue;
  std::string shard;  // "K/N"

  bool operator==(const Selection&) const = default;
};

struct Shard {
  int64_t part = 1;
  int64_t parts = 1;
  int64_t total_problems = 0;  // In all parts together.
  std::string selection_hash;  // The same in every part of one selection.
};

struct Selected {
  std::vector<Entry> entries;        // Valid and distinct, in the order of the output.
  std::vector<int64_t> positions;    // Of each entry in the selection before sharding.
  std::vector<std::string> notices;  // What was left out, merged or approximated.
  bool is_workload = false;          // Counts come from an imported file.
  Shard shard;
  std::vector<Path> files;  // That were read for it.
};

// The operand types named in `texts`, in order and once each. Throws Error with the valid choices.
std::vector<Dtype> parse_dtypes(const std::vector<std::string>& texts);

// Throws Error for a bad option or file, and if nothing is selected.
Selected select_problems(const Selection& selection);

}  // namespace kb
