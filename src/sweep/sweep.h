#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/expectation.h"
#include "session/session.h"

namespace kb {

// One suite at one thread count: what goes into one result file.
struct SweepPart {
  std::string name;
  Session session;
  std::vector<std::string> specs;  // Of the session's backends, as typed.
  std::vector<Expectation> expectations;

  double threshold_percent() const { return session.settings.threshold_percent; }
};

struct MeasuredPart {
  const SweepPart* part;
  std::vector<ResultRow> rows;
  bool could_not_run = false;
  bool ran_out_of_time = false;
};

// What a sweep file asks for.
struct SweepFile {
  Path history;
  bool is_study = false;  // Judged by its expectations alone, and always shown.
  std::optional<double> budget_minutes;
  std::optional<int64_t> keep_runs;
  std::vector<SweepPart> parts;
};

}  // namespace kb
