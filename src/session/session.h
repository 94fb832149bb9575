#pragma once

#include <optional>
#include <set>
#include <vector>

#include "backends/spec.h"
#include "measure/settings.h"
#include "problems/selection.h"
#include "records/provenance.h"
#include "records/result_row.h"
#include "records/run_output.h"
#include "session/schedule.h"

namespace kb {

// Problems measured on backends: the part that every measuring command shares.
struct Session {
  Selected selected;
  std::vector<BackendSpec> backends;  // The first is the baseline of the others.
  MeasureSettings settings;
  std::optional<RunOutput::Request> output;  // Without it, rows are only returned.
  std::vector<std::string> command;          // These two go into the provenance.
  Provenance::Facts build;
  // No problem is begun, or measured again, that is expected to end later than this after the
  // start.
  std::optional<double> budget_seconds;
  // The CSV columns whose values a default or an importer chose, and no option or set: "cache",
  // "dtype" and the keys of settings. A later release may choose otherwise.
  std::set<std::string> defaulted;
};

struct SessionResult {
  std::vector<ResultRow> rows;     // By problem, then by backend.
  std::vector<Entry> out_of_time;  // Problems that the budget left unmeasured.
  Provenance provenance;
  Path path;
};

// Hears how a session goes. This one ignores it.
class SessionListener {
 public:
  virtual ~SessionListener() = default;
  virtual void note(const std::string& /*text*/) {}
  virtual void begin(const Session& /*session*/, const Schedule& /*schedule*/) {}
  virtual void backends_loaded(const Session& /*session*/, const Provenance& /*provenance*/) {}
  virtual void begin_problem(const Problem& /*problem*/, const Schedule& /*schedule*/) {}
  virtual void end_problem(const std::vector<ResultRow>& /*rows*/, const Schedule& /*schedule*/) {}
};

// Throws Error, before measuring anything, if a backend cannot be loaded; and Interrupted.
SessionResult run_session(const Session& session, SessionListener& listener);
SessionResult run_session(const Session& session);

}  // namespace kb
