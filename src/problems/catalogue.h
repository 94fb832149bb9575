#pragma once

#include <string>
#include <vector>

#include "problems/problem_set.h"

namespace kb {

struct BuiltInSet {
  std::string tag;
  ProblemSet set;
};

// The sets in configs/sets, in the order of the output.
const std::vector<BuiltInSet>& catalogue();

// Every built-in tag that lists the sizes and layout of `problem`.
std::vector<std::string> catalogue_tags_of(const Problem& problem);

}  // namespace kb
