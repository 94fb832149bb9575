#include "session/session.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "measure/agenda.h"
#include "measure/peak_store.h"
#include "records/result_csv.h"
#include "records/timestamp.h"
#include "session/provenance.h"
#include "session/row_maker.h"
#include "support/process.h"
#include "support/text.h"

namespace kb {
namespace {

class SessionRun {
 public:
  SessionRun(Session session, SessionListener& listener)
      : session_(std::move(session)),
        listener_(listener),
        standard_(QuietStandard::file_for(session_.settings.setup.threads)) {
    result_.provenance = begin_provenance(session_);
    if (session_.output) output_.emplace(*session_.output, result_.provenance);
    try {
      result_.provenance.peaks = machine_peaks(session_.settings.setup, standard_);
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
      if (output_ && !output_->resume_advice().empty()) listener_.note(output_->resume_advice());
      throw;
    }
    return std::move(result_);
  }

 private:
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
        if (found == earlier.end()) continue;
        // Which operand came from memory is no part of the identity.
        if (session_.settings.setup.cache != Cache::weights ||
            found->second.entry.problem == session_.selected.entries[problem].problem) {
          rows.push_back(found->second);
        }
      }
      // Backends are measured in pairs, so a problem is done only if all of its rows are.
      if (rows.size() < session_.backends.size() || lack_verdicts(rows)) {
        pending.push_back(problem);
      } else {
        result_.rows.insert(result_.rows.end(), rows.begin(), rows.end());
      }
    }
    return pending;
  }

  bool lack_verdicts(const std::vector<ResultRow>& rows) const {
    return session_.settings.is_gate && std::ranges::any_of(rows, [](const ResultRow& row) {
             return row.speedup && !row.verdict;
           });
  }

  double expected_seconds_of(const Problem& problem) const {
    constexpr double kUsualShareOfRoofline = 0.85;
    const double ideal =
        result_.provenance.peaks->roofline_seconds(problem, session_.settings.setup.cache)
            .value_or(0);
    return expected_seconds(problem, std::max(1e-7, ideal / kUsualShareOfRoofline),
                            std::ssize(session_.backends), session_.settings);
  }

  void pass_on_notices() const {
    for (const std::vector<std::string>& notices :
         {session_.selected.notices, result_.provenance.disturbances,
          output_ ? output_->notices() : std::vector<std::string>()}) {
      for (const std::string& notice : notices) listener_.note("Note: " + notice);
    }
  }

  void measure(const std::vector<size_t>& pending) {
    const std::vector<Entry>& entries = session_.selected.entries;
    std::vector<double> expected(pending.size());
    std::ranges::transform(pending, expected.begin(),
                           [&](size_t i) { return expected_seconds_of(entries[i].problem); });
    Schedule schedule(std::move(expected));
    listener_.begin(session_, schedule);
    listener_.backends_loaded(session_, result_.provenance);
    pass_on_notices();

    const int64_t comparisons =
        std::ssize(entries) * std::max<int64_t>(1, std::ssize(session_.backends) - 1);
    const Trial::Context context{session_.backends, session_.settings, comparisons,
                                 Workers::of_this_machine(), standard_};
    const double deadline = start_ + session_.budget_seconds.value_or(HUGE_VAL);
    Agenda agenda(context, deadline);
    try {
      for (const size_t i : pending) {
        if (monotonic_seconds() + schedule.next_step_seconds() > deadline) {
          result_.out_of_time.push_back(entries[i]);
          schedule.skip_step();
          continue;
        }
        listener_.begin_problem(entries[i].problem, schedule);
        const size_t step = schedule.begin_step();
        agenda.measure(entries[i].problem,
                       [&, i, step](const std::vector<Measurement>& measurements) {
                         schedule.end_step(step);
                         record(i, measurements, schedule);
                       });
      }
      agenda.finish();
    } catch (const Interrupted&) {
      agenda.salvage();
      throw;
    }
  }

  void record(size_t problem, const std::vector<Measurement>& measurements,
              const Schedule& schedule) {
    const std::vector<ResultRow> rows =
        measured_rows(session_, problem, measurements, result_.provenance);
    for (size_t backend = 0; const Measurement& measurement : measurements) {
      checking_seconds_[rows[backend++].backend] += measurement.checking_seconds;
      std::ranges::transform(taken_, measurement.taken, taken_.begin(), std::plus());
    }
    listener_.end_problem(rows, schedule);
    if (output_) output_->add(rows);
    result_.rows.insert(result_.rows.end(), rows.begin(), rows.end());
  }

  void finish() {
    std::ranges::sort(result_.rows, {}, &ResultRow::index);
    if (const auto [quiet, lost, busy, moved] = taken_; lost + busy + moved > 0) {
      result_.provenance.disturbances.push_back(
          fmt::format("of {}, {} lost time, {} shared a core and {} found the cores moved",
                      counted(quiet + lost + busy + moved, "sample"), lost, busy, moved));
    }
    for (const auto& [label, seconds] : checking_seconds_) {
      result_.provenance.backends[label]["checking_seconds"] = fmt::format("{:.3f}", seconds);
    }
    result_.provenance.finished = utc_now();
    if (!output_) return;
    output_->finish(result_.rows, result_.provenance);
    result_.path = output_->path();
  }

  Session session_;
  SessionListener& listener_;
  QuietStandard standard_;
  const double start_ = monotonic_seconds();
  SessionResult result_;
  std::optional<RunOutput> output_;
  decltype(Measurement::taken) taken_{};
  std::map<std::string, double> checking_seconds_;  // By backend.
};

}  // namespace

SessionResult run_session(const Session& session, SessionListener& listener) {
  catch_interrupts();
  return SessionRun(session, listener).run();
}

SessionResult run_session(const Session& session) {
  SessionListener deaf;
  return run_session(session, deaf);
}

}  // namespace kb
