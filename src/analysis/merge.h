#pragma once

#include <span>
#include <string>
#include <vector>

#include "history/history.h"

namespace kb {

struct Merged {
  std::vector<ResultRow> rows;
  std::optional<Provenance> provenance;  // If the shards had theirs.
  std::vector<std::string> notices;
};

// The rows of one sharded run, in the order of the unsharded one. Throws Error for shards of
// different runs, a missing shard or row, and rows of one measurement that differ.
Merged merge_shards(std::span<const ResultFile> shards);

}  // namespace kb
