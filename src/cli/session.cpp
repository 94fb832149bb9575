#include "cli/session.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "cli/build_info.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/row_maker.h"
#include "measure/measurement.h"
#include "measure/peak_store.h"
#include "measure/worker.h"
#include "records/result_csv.h"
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

Provenance begin_provenance(const Session& session) {
  const MeasureSettings& settings = session.settings;
  Provenance provenance{.command = command_line(),
                        .started = utc_now(),
                        .machine = this_machine(),
                        .build = build_info(),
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

std::string one_line(const std::vector<ResultRow>& rows) {
  std::vector<std::string> parts;
  for (const ResultRow& row : rows) {
    const std::string label = rows.size() > 1 ? row.backend + " " : "";
    parts.push_back(label + (row.mean_microseconds ? format_duration(*row.mean_microseconds * 1e-6)
                                                   : std::string(name_of(row.status))));
  }
  return fmt::format("{}: {}", rows[0].name(), join(parts, ", "));
}

class SessionRun {
 public:
  explicit SessionRun(const Session& session) : session_(session) {
    result_.provenance = begin_provenance(session);
    if (session.output) output_.emplace(*session.output, result_.provenance);
    try {
      result_.provenance.peaks = machine_peaks(session.settings.setup);
    } catch (const Error& reason) {
      result_.provenance.peaks = Peaks();
      result_.provenance.disturbances.push_back(fmt::format("no roofline: {}", reason.what()));
    }
  }

  SessionResult run() {
    try {
      measure(take_resumed_rows());
      finish();
    } catch (...) {
      if (output_ && !output_->resume_advice().empty()) say(output_->resume_advice());
      throw;
    }
    return std::move(result_);
  }

 private:
  void say(const std::string& line) const {
    if (session_.show_progress) tell(line);
  }

  // Returns the problems that are still to be measured.
  std::vector<size_t> take_resumed_rows() {
    std::map<std::string, ResultRow> earlier;
    for (const ResultRow& row : output_ ? output_->resumed_rows() : std::vector<ResultRow>()) {
      earlier[identity_of(row)] = row;
    }
    std::vector<size_t> pending;
    for (size_t problem = 0; problem < session_.selected.entries.size(); ++problem) {
      std::vector<ResultRow> rows;
      for (size_t backend = 0; backend < session_.backends.size() && !earlier.empty(); ++backend) {
        const auto found = earlier.find(identity_of(blank_row(session_, problem, backend)));
        if (found != earlier.end()) rows.push_back(found->second);
      }
      // Backends are measured in pairs, so a problem is done only if all of its rows are.
      if (rows.size() < session_.backends.size()) {
        pending.push_back(problem);
      } else {
        result_.rows.insert(result_.rows.end(), rows.begin(), rows.end());
      }
    }
    return pending;
  }

  double expected_seconds_of(const Problem& problem) const {
    constexpr double kUsualShareOfRoofline = 0.85;
    const double ideal =
        result_.provenance.peaks->roofline_seconds(problem, session_.settings.setup.cold_cache)
            .value_or(0);
    return expected_seconds(problem, std::max(1e-7, ideal / kUsualShareOfRoofline),
                            std::ssize(session_.backends), session_.settings);
  }

  void announce(const std::vector<double>& expected) const {
    const Machine& machine = this_machine();
    say(fmt::format("{}, {}, {} of memory (host {})", machine.cpu_name,
                    counted(machine.cores, "core"), format_bytes(machine.memory_bytes),
                    machine.fingerprint));
    for (const std::string& notice : session_.selected.notices) say("Note: " + notice);
    for (const std::string& notice : result_.provenance.disturbances) say("Note: " + notice);
    for (const std::string& notice : output_ ? output_->notices() : std::vector<std::string>())
      say("Note: " + notice);
    const size_t resumed = session_.selected.entries.size() - expected.size();
    say(fmt::format(
        "{}{} on {}, {}: about {}", counted(std::ssize(expected), "problem"),
        resumed > 0 ? fmt::format(" ({} more already done)", resumed) : "",
        counted(std::ssize(session_.backends), "backend"),
        counted(session_.settings.setup.threads, "thread"),
        format_duration(std::ceil(std::accumulate(expected.begin(), expected.end(), 0.0)))));
  }

  void measure(const std::vector<size_t>& pending) {
    const std::vector<Entry>& entries = session_.selected.entries;
    std::vector<double> expected(pending.size());
    std::ranges::transform(pending, expected.begin(),
                           [&](size_t i) { return expected_seconds_of(entries[i].problem); });
    announce(expected);

    const int64_t comparisons =
        std::ssize(entries) * std::max<int64_t>(1, std::ssize(session_.backends) - 1);
    Placement placement(Placement::file_for(session_.settings.setup.threads));
    Progress progress(expected, session_.show_progress);
    for (const size_t i : pending) {
      const Problem& problem = entries[i].problem;
      if (monotonic_seconds() - start_ + progress.next_step_seconds() >
          session_.budget_seconds.value_or(HUGE_VAL)) {
        result_.out_of_time.push_back(entries[i]);
        progress.skip_step();
        continue;
      }
      progress.begin_step(problem.name());
      const std::vector<Measurement> measurements =
          measure_problem(problem, session_.backends, session_.settings, comparisons, placement);
      std::vector<ResultRow> rows;
      for (const Measurement& measurement : measurements) {
        rows.push_back(
            measured_row(blank_row(session_, i, rows.size()), measurement, result_.provenance));
        checking_seconds_[rows.back().backend] += measurement.checking_seconds;
        disturbed_samples_ += measurement.disturbed_samples;
      }
      progress.end_step(one_line(rows), std::ranges::any_of(rows, is_failure, &ResultRow::status));
      if (output_) output_->add(rows);
      result_.rows.insert(result_.rows.end(), rows.begin(), rows.end());
    }
  }

  void finish() {
    std::ranges::sort(result_.rows, {}, &ResultRow::index);
    // From the rows, so that a resumed run's earlier verdicts count too.
    for (size_t i = 0; i < result_.rows.size() && session_.settings.fail_if_slower; ++i) {
      const GateVerdict slowdown = slowdown_of(result_.rows[i]);
      if (slowdown == GateVerdict::confirmed) result_.slower.push_back(i);
      if (slowdown == GateVerdict::unresolved) result_.unresolved.push_back(i);
    }
    if (disturbed_samples_ > 0) {
      result_.provenance.disturbances.push_back(
          fmt::format("other processes or a move of the cores disturbed {}",
                      counted(disturbed_samples_, "sample")));
    }
    for (const auto& [label, seconds] : checking_seconds_) {
      result_.provenance.backends[label]["checking_seconds"] = fmt::format("{:.3f}", seconds);
    }
    result_.provenance.finished = utc_now();
    if (!output_) return;
    output_->finish(result_.rows, result_.provenance);
    result_.path = output_->path();
  }

  const Session& session_;
  const double start_ = monotonic_seconds();
  SessionResult result_;
  std::optional<RunOutput> output_;
  int64_t disturbed_samples_ = 0;
  std::map<std::string, double> checking_seconds_;  // By backend.
};

}  // namespace

SessionResult run_session(const Session& session) {
  catch_interrupts();
  return SessionRun(session).run();
}

}  // namespace kb
