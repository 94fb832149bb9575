#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "problems/settings.h"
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
  Settings settings;
  std::string shard;  // "K/N"

  bool operator==(const Selection&) const = default;
};

struct Shard {
  int64_t part = 1;
  int64_t parts = 1;
  int64_t total_problems = 0;  // In all parts together.
  std::string selection_hash;  // The same in every part of one selection.
};

// A workload in one of several dtypes or combinations of settings. Its time is a sum of its own.
struct Alternative {
  std::string label;  // "bf16, weights packed"
  std::unordered_set<Problem, ProblemHash, SameRow> problems;
};

struct Selected {
  std::vector<Entry> entries;        // Valid and distinct, in the order of the output.
  std::vector<int64_t> positions;    // Of each entry in the selection before sharding.
  std::vector<std::string> notices;  // What was left out, merged or approximated.
  bool is_workload = false;          // Counts come from an imported file.
  Shard shard;
  std::vector<Path> files;                // That were read for it.
  std::vector<Alternative> alternatives;  // Of a workload, if there are several.
  double weight_bytes = 0;                // Of a whole workload, before any filter or shard.
  // The keys of the fields that an importer chose, no option having set them. A later release may
  // choose otherwise from the same file.
  std::set<std::string> imported_fields;
};

// The operand types named in `texts`, in order and once each. Throws Error with the valid choices.
std::vector<Dtype> parse_dtypes(const std::vector<std::string>& texts);

// Throws Error for a bad option or file, and if nothing is selected.
Selected select_problems(const Selection& selection);

}  // namespace kb
