#pragma once

#include <map>
#include <string>
#include <vector>

#include "history/baseline.h"
#include "sweep/sweep.h"

// A new release may make other rows of an unchanged suite: with another cache mode, or with
// settings that an importer used to drop. Nothing here knows a particular default.
namespace kb {

SuiteInputs inputs_of(const Session& session);

struct Successor {
  std::string identity;
  std::vector<std::string> keys;  // Of the defaults by which it differs from the row it replaces.
};

// For rows of the baseline that `part` no longer selects: the rows that a new default selects in
// their place. A row that has gone for any other reason is not listed.
std::map<const ResultRow*, std::vector<Successor>> find_successors(const Baseline& baseline,
                                                                   const SweepPart& part,
                                                                   const SuiteInputs& inputs);

}  // namespace kb
