#pragma once

#include <array>
#include <unordered_map>

#include "backends/backend.h"

namespace kb {

// For a backend that moves the operands elsewhere. What the copies share must be shared there too,
// or it would not stay in the cache.
struct DistinctOperands {
  std::array<std::vector<void*>, 3> matrices;  // Of A, B and C, each address once.
  std::vector<std::array<int64_t, 3>> places;  // For each copy, its places in those lists.

  explicit DistinctOperands(std::span<const Operands> copies = {}) : places(copies.size()) {
    for (size_t operand = 0; operand < 3; ++operand) {
      std::unordered_map<const void*, int64_t> seen;
      for (size_t i = 0; i < copies.size(); ++i) {
        const void* const address =
            std::array<const void*, 3>{copies[i].a, copies[i].b, copies[i].c}[operand];
        const auto [entry, is_new] = seen.emplace(address, seen.size());
        if (is_new) matrices[operand].push_back(const_cast<void*>(address));
        places[i][operand] = entry->second;
      }
    }
  }
};

}  // namespace kb
