#pragma once

#include <string>
#include <vector>

#include "records/result_row.h"

namespace kb {

// Builds of one kernel that are each compared with the first.
struct FlagSeries {
  struct Outcome {
    size_t twin = 0;  // The first build with the same machine code: the one that was measured.
    ResultRow row;    // The twin's.
  };
  std::vector<std::string> labels;
  std::vector<std::string> flags;              // Of each build, as compiled:flags= takes them.
  std::vector<std::vector<Outcome>> outcomes;  // By problem, then by build.
};

// `added` starts with the base alone, and `dropped` with all of `flags`; both then have a build for
// each flag.
std::string ablation_table(const std::vector<std::string>& flags, const FlagSeries& added,
                           const FlagSeries& dropped);

}  // namespace kb
