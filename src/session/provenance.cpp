#include "session/provenance.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "backends/common/compiler.h"
#include "backends/environment.h"
#include "measure/worker.h"
#include "records/timestamp.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace {

Provenance::Facts facts_of(BackendSpec& spec, const Session& session) try {
  std::vector<Problem> problems(session.selected.entries.size());
  std::ranges::transform(session.selected.entries, problems.begin(), &Entry::problem);
  const BackendFacts loaded = load_backend(spec, session.settings.setup, problems);
  Provenance::Facts facts = loaded.details;
  facts["backend"] = spec.name;
  facts["code_hash"] = loaded.code_hash;
  facts["executable"] = executable_of(spec);
  facts["libraries"] = join(loaded.libraries, "\n");
  facts["inherited"] = join(inherited_variables(spec), "\n");
  facts["environment"] = join(spec.environment, "\n");
  if (facts.contains("library")) {
    facts["file"] = std::filesystem::weakly_canonical(facts["library"]);
  }
  return facts;
} catch (const Error& reason) {
  throw Error("cannot load the backend '{}': {}", spec.label, reason.what());
}

// All that could make one backend differ from another. The hash stands for where its library lies.
auto code_and_settings(BackendSpec spec, const Provenance::Facts& facts, int run_threads) {
  std::map<std::string, std::string> variables;
  for (const std::vector<std::string>& list : {inherited_variables(spec), spec.environment}) {
    for (const std::string& variable : list) variables[variable_name(variable)] = variable;
  }
  variables.erase("OMP_NUM_THREADS");
  if (spec.keys.erase("lib") > 0) variables.erase("LD_LIBRARY_PATH");
  const std::string program = hash_file(find_program(executable_of(spec)).value_or(""));
  return std::tuple(spec.name, facts.at("code_hash"), program, spec.keys, variables,
                    threads_of(spec, run_threads));
}

std::vector<std::string> backend_notices(const Session& session, const Provenance& provenance) {
  const int run_threads = session.settings.setup.threads;
  std::vector<std::string> notices;
  std::set<std::string> ignored;
  std::map<decltype(code_and_settings({}, {}, 0)), std::string> labels;
  int most_threads = 0;
  for (const BackendSpec& spec : session.backends) {
    for (const std::string& variable : ignored_variables(spec)) ignored.insert(variable);
    most_threads = std::max(most_threads, threads_of(spec, run_threads));
    if (!spec.note.empty()) notices.push_back(fmt::format("{} {}", spec.label, spec.note));
    const auto [first, is_new] = labels.emplace(
        code_and_settings(spec, provenance.backends.at(spec.label), run_threads), spec.label);
    if (!is_new) {
      notices.push_back(
          fmt::format("{} and {} are the same code and settings", first->second, spec.label));
    }
  }
  for (const std::string& variable : ignored) {
    notices.push_back(variable + " was set, and not passed to the workers");
  }
  if (most_threads > this_machine().cores) {
    notices.push_back(
        fmt::format("{} threads share {}", most_threads, counted(this_machine().cores, "core")));
  }
  return notices;
}

}  // namespace

Provenance begin_provenance(Session& session) {
  const MeasureSettings& settings = session.settings;
  Provenance provenance{.command = session.command,
                        .started = utc_now(),
                        .machine = this_machine(),
                        .build = session.build,
                        .shard = session.selected.shard};
  provenance.settings = {
      {"target", settings.setup.target},
      {"threads", std::to_string(settings.setup.threads)},
      {"cache", std::string(name_of(settings.setup.cache))},
      {"seed", std::to_string(settings.seed)},
      {"iterations", settings.iterations ? std::to_string(*settings.iterations) : "adaptive"},
      {"fail_if_slower", settings.is_gate ? fmt::format("{}", settings.threshold_percent) : ""},
      {"threshold", settings.is_gate || settings.threshold_percent == kDefaultThresholdPercent
                        ? ""
                        : fmt::format("{}", settings.threshold_percent)},
      {"iree_flags", join(settings.setup.iree_flags, " ")},
  };
  for (BackendSpec& spec : session.backends) {
    provenance.backends[spec.label] = facts_of(spec, session);
  }
  provenance.disturbances = backend_notices(session, provenance);
  return provenance;
}

}  // namespace kb
