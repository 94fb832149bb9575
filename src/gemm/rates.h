#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kb::gemm {

// Per cycle and core, with the data in cache.
struct FamilyRates {
  // Multiply-add instructions, in each route's largest tile.
  double wide;
  double skinny;
  double dot;
  double axpy;
  double prepacked;
  // Vectors of words written.
  double copy;        // Lines along K into rows.
  double transpose;   // Lines along K into wide panels, which transposes them.
  double interleave;  // Lines side by side into wide panels.
  double merge;       // Accumulators into C.
};

struct MachineRates {
  double gigahertz;
  double fork_cycles;  // Starting and joining the threads.
  // Bytes read per cycle by one core, and from main memory by all cores together.
  double l2;
  double last_level;
  double memory;
  double memory_total;
};

// All that the choice of a plan depends on, apart from the problem and the thread count.
struct CostModel {
  MachineRates machine;
  std::map<std::string, FamilyRates> families;  // By Kernels::name(), or under "default".
  int64_t l1_bytes;
  int64_t l2_bytes;
  int64_t last_level_bytes;  // Of the cores that may be used, together.

  const FamilyRates& rates_of(const std::string& family) const {
    return families.at(families.contains(family) ? family : "default");
  }
};

}  // namespace kb::gemm
