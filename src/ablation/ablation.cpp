#include "ablation/ablation.h"

#include <algorithm>
#include <map>

#include "backends/compiled/kernel_builder.h"
#include "support/text.h"

namespace kb {
namespace {

// A flag and the value after it count as one.
std::vector<std::string> whole_flags(const std::vector<std::string>& words) {
  std::vector<std::string> flags;
  for (const std::string& word : words) {
    if (!flags.empty() &&
        (word[0] != '-' || flags.back() == "-mllvm" || flags.back() == "-Xclang")) {
      flags.back() += ' ' + word;
    } else {
      flags.push_back(word);
    }
  }
  std::vector<std::string> distinct;
  for (const std::string& flag : flags) {
    if (std::ranges::count(distinct, flag) == 0) distinct.push_back(flag);
  }
  return distinct;
}

BackendSpec spec_with(const Session& session, const std::string& flags, const std::string& label) {
  BackendSpec spec = session.backends.front();
  spec.keys["flags"] = flags;
  spec.label = label;
  return spec;
}

KernelBuilder builder_with(const Session& session, const std::string& flags) {
  BackendSetup setup = session.settings.setup;
  setup.keys = spec_with(session, flags, "").keys;
  return KernelBuilder(setup);
}

// For each build, the first that has the same machine code.
using MeasuredBuilds = std::vector<size_t>;

std::map<MeasuredBuilds, std::vector<size_t>> group_problems(const Session& session,
                                                             const FlagSeries& series) {
  const std::vector<Entry>& entries = session.selected.entries;
  const size_t builds = series.flags.size();
  // A build that fails keeps its label in place of a hash, so that it gets a row of its own.
  std::vector<std::vector<std::string>> hashes(entries.size(), series.labels);
  compile_each(entries.size() * builds, [&](size_t index) {
    const Build built =
        builder_with(session, series.flags[index % builds]).build(entries[index / builds].problem);
    hashes[index / builds][index % builds] = KernelBuilder::machine_code_hash(built);
  });
  std::map<MeasuredBuilds, std::vector<size_t>> groups;
  for (size_t problem = 0; problem < entries.size(); ++problem) {
    MeasuredBuilds measured;
    for (const std::string& hash : hashes[problem]) {
      measured.push_back(std::ranges::find(hashes[problem], hash) - hashes[problem].begin());
    }
    groups[measured].push_back(problem);
  }
  return groups;
}

// Measures series of builds in several sessions, into one result file.
class SeriesRunner {
 public:
  SeriesRunner(const Session& session, SessionListener& listener)
      : session_(session),
        listener_(listener),
        provenance_{.command = session.command},
        output_(*session.output, provenance_) {}

  // Problems for which the same builds are identical share a session, which skips the repeats.
  void measure(FlagSeries& series) {
    series.outcomes.resize(session_.selected.entries.size());
    for (const auto& [measured, problems] : group_problems(session_, series)) {
      Session part{
          .settings = session_.settings, .command = session_.command, .build = session_.build};
      for (const size_t problem : problems) {
        part.selected.entries.push_back(session_.selected.entries[problem]);
        part.selected.positions.push_back(session_.selected.positions[problem]);
      }
      std::map<size_t, size_t> column_of;
      for (size_t build = 0; build < measured.size(); ++build) {
        if (measured[build] != build) continue;
        column_of[build] = part.backends.size();
        part.backends.push_back(spec_with(session_, series.flags[build], series.labels[build]));
      }
      SessionResult result = run_session(part, listener_);
      keep(result);
      for (size_t i = 0; i < problems.size(); ++i) {
        for (const size_t build : measured) {
          series.outcomes[problems[i]].push_back(
              {build, result.rows[i * column_of.size() + column_of[build]]});
        }
      }
    }
  }

  void finish(Ablation& ablation) {
    output_.finish(rows_, provenance_);
    ablation.rows = std::move(rows_);
    ablation.path = output_.path();
  }

 private:
  void keep(SessionResult& result) {
    for (ResultRow& row : result.rows) {
      row.index = std::ssize(rows_);
      rows_.push_back(row);
    }
    output_.add(result.rows);
    if (!provenance_.started.empty()) result.provenance.started = provenance_.started;
    result.provenance.backends.merge(provenance_.backends);
    provenance_ = result.provenance;
  }

  const Session& session_;
  SessionListener& listener_;
  Provenance provenance_;
  RunOutput output_;
  std::vector<ResultRow> rows_;
};

Ablation plan_ablation(const Session& session, const std::string& base, const std::string& flags) {
  const BackendSpec& kernel = session.backends.front();
  if (session.backends.size() > 1 || kernel.name != "compiled" || kernel.keys.contains("flags") ||
      !kernel.executable.empty() || !kernel.environment.empty()) {
    throw Error("ablate takes one --backend compiled, without the keys flags, env and exe");
  }
  KernelBuilder builder = builder_with(session, base);
  const BackendFacts facts = builder.describe();
  Ablation ablation{facts.details.at("version"), facts.details.at("flags"),
                    whole_flags(builder.expand(flags))};
  if (ablation.flags.empty()) {
    throw Error("there are no flags to try (see kernel-bench ablate --help)");
  }
  const auto add_build = [&](FlagSeries& series, const std::string& label,
                             std::vector<std::string> words) {
    words.insert(words.begin(), base);
    series.labels.push_back(label);
    series.flags.push_back(join(words, " "));
  };
  add_build(ablation.added, "none", {});
  add_build(ablation.dropped, "all", ablation.flags);
  for (const std::string& flag : ablation.flags) {
    std::vector<std::string> others = ablation.flags;
    std::erase(others, flag);
    add_build(ablation.added, "only " + flag, {flag});
    add_build(ablation.dropped, "without " + flag, others);
  }
  return ablation;
}

}  // namespace

Ablation run_ablation(const Session& session, const std::string& base, const std::string& flags,
                      SessionListener& listener) {
  Ablation ablation = plan_ablation(session, base, flags);
  for (const std::string& notice : session.selected.notices) listener.note("Note: " + notice);
  SeriesRunner runner(session, listener);
  listener.note(fmt::format("Compiling with each of {} added alone",
                            counted(std::ssize(ablation.flags), "flag")));
  runner.measure(ablation.added);
  listener.note("Compiling with each left out alone");
  runner.measure(ablation.dropped);
  runner.finish(ablation);
  return ablation;
}

}  // namespace kb
