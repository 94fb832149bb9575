#include "session/circumstances.h"

#include <algorithm>

#include "measure/worker.h"
#include "records/timestamp.h"
#include "support/text.h"

namespace kb {
namespace {

Provenance::Facts facts_of(const BackendSpec& spec, const Session& session) try {
  std::vector<Problem> problems(session.selected.entries.size());
  std::ranges::transform(session.selected.entries, problems.begin(), &Entry::problem);
  const BackendFacts loaded = load_backend(spec, session.settings.setup, problems);
  Provenance::Facts facts = loaded.details;
  facts["backend"] = spec.name;
  facts["code_hash"] = loaded.code_hash;
  facts["executable"] = executable_of(spec);
  facts["libraries"] = join(loaded.libraries, "\n");
  return facts;
} catch (const Error& reason) {
  throw Error("cannot load the backend '{}': {}", spec.label, reason.what());
}

}  // namespace

Provenance begin_provenance(const Session& session) {
  const MeasureSettings& settings = session.settings;
  Provenance provenance{.command = session.command,
                        .started = utc_now(),
                        .machine = this_machine(),
                        .build = session.build,
                        .shard = session.selected.shard};
  provenance.settings = {
      {"target", settings.setup.target},
      {"threads", std::to_string(settings.setup.threads)},
      {"cache", settings.setup.cold_cache ? "cold" : "hot"},
      {"seed", std::to_string(settings.seed)},
      {"iterations", settings.iterations ? std::to_string(*settings.iterations) : "adaptive"},
      {"fail_if_slower",
       settings.fail_if_slower ? fmt::format("{}", *settings.fail_if_slower) : ""},
      {"iree_flags", join(settings.setup.iree_flags, " ")},
  };
  for (const BackendSpec& spec : session.backends) {
    provenance.backends[spec.label] = facts_of(spec, session);
  }
  for (const std::string& variable : ignored_variables()) {
    provenance.disturbances.push_back(variable + " was set, and not passed to the workers");
  }
  if (settings.setup.threads > this_machine().cores) {
    provenance.disturbances.push_back(fmt::format("{} threads share {}", settings.setup.threads,
                                                  counted(this_machine().cores, "core")));
  }
  return provenance;
}

}  // namespace kb
