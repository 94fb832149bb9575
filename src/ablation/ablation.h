#pragma once

#include <string>
#include <vector>

#include "session/session.h"

namespace kb {

// Builds of one kernel that are each compared with the first.
struct FlagSeries {
  struct Outcome {
    size_t measured_build = 0;  // The first build with the same machine code.
    ResultRow row;              // That build's.
  };
  std::vector<std::string> labels;
  std::vector<std::string> flags;              // Of each build, as compiled:flags= takes them.
  std::vector<std::vector<Outcome>> outcomes;  // By problem, then by build.
};

// What each of some compiler flags is worth.
struct Ablation {
  std::string compiler;    // Its version.
  std::string base_flags;  // Those that every build has.
  std::vector<std::string> flags;
  FlagSeries added;    // The base alone, then with each flag added.
  FlagSeries dropped;  // The base with all flags, then with each left out.
  std::vector<ResultRow> rows;
  Path path;  // Of the result file; empty for stdout.
};

// `base` and `flags` are as compiled:flags= takes them. Throws Error unless the session has one
// backend, `compiled`; and whatever run_session throws.
Ablation run_ablation(const Session& session, const std::string& base, const std::string& flags,
                      SessionListener& listener);

}  // namespace kb
