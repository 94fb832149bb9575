#include "sweep/run.h"

#include <algorithm>

#include "history/kept_code.h"
#include "support/process.h"
#include "support/text.h"
#include "sweep/confirm.h"
#include "sweep/judge.h"
#include "sweep/new_defaults.h"

namespace kb {
namespace {

using Kind = Finding::Kind;

MeasuredPart measure_part(const SweepPart& part, const Path& folder, const Budget& budget,
                          SessionListener& listener, RunRecord& record,
                          std::vector<Finding>& findings) {
  MeasuredPart measured{&part};
  record.inputs[part.name] = inputs_of(part.session);
  size_t out_of_time = part.session.selected.entries.size();
  if (!budget.is_spent()) {
    Session session = part.session;
    session.output = {.path = folder / (part.name + ".csv")};
    session.budget_seconds = budget.seconds_left();
    try {
      SessionResult result = run_session(session, listener);
      for (size_t i = 0; i < session.backends.size(); ++i) {
        const std::string& label = session.backends[i].label;
        record.code[part.name][label] =
            describe_code(part.specs[i], result.provenance.backends[label]);
      }
      measured.rows = std::move(result.rows);
      out_of_time = result.out_of_time.size();
    } catch (const Error& error) {  // The other suites may still have something to say.
      findings.push_back({Kind::error, fmt::format("{}: {}", part.name, error.what())});
      measured.could_not_run = true;
      return measured;
    }
  }
  measured.ran_out_of_time = out_of_time > 0;
  if (measured.ran_out_of_time) {
    findings.push_back(
        {Kind::note, fmt::format("{}: budget_minutes left no time for {}", part.name,
                                 counted(static_cast<int64_t>(out_of_time), "problem"))});
  }
  return measured;
}

void check_expectations(const MeasuredPart& measured, std::vector<Finding>& findings) {
  constexpr Kind kByOutcome[] = {Kind::met, Kind::unmet, Kind::skipped};
  for (const Expectation& expectation : measured.part->expectations) {
    for (ExpectationResult& result : check_expectation(expectation, measured.rows)) {
      findings.push_back({kByOutcome[static_cast<int>(result.outcome)], std::move(result.text)});
    }
  }
}

// Judges the stored run, and leaves the history ready for the next one.
void judge_and_record(const SweepFile& file, const std::vector<MeasuredPart>& parts,
                      const Budget& budget, HistoryWriter& writer, RunRecord& record,
                      SweepOutcome& outcome) {
  const History& history = writer.history();
  report_failed_rows(parts, history, outcome.run, record, outcome.findings);
  bool joins_baseline = false;
  if (!file.is_study) {
    if (history.baseline_runs().empty()) {
      // The oldest run is this one, unless a sweep died early or history.json was lost.
      writer.pin_baseline(history.run_names().front());
      outcome.findings.push_back(
          {Kind::note, fmt::format("{} had no baseline, so run {} is now the baseline",
                                   history.folder().string(), history.baseline_runs().front())});
    }
    joins_baseline =
        judge_against_baseline(parts, history, outcome.run, budget, record, outcome.findings);
    report_unsupported_rows(parts, history, outcome.run, record, outcome.findings);
  }
  History::write_record(history.run_folder(outcome.run), record);
  if (joins_baseline) writer.extend_baseline(outcome.run);
  if (file.keep_runs) writer.keep_only(*file.keep_runs);
  writer.keep_baseline_code();
}

}  // namespace

SweepOutcome run_sweep(const SweepFile& file, HistoryWriter& writer, SessionListener& listener) {
  catch_interrupts();
  const Budget budget(file.budget_minutes);
  SweepOutcome outcome;
  for (const Path& folder : writer.recover()) {
    outcome.findings.push_back(
        {Kind::note, "an earlier run did not finish; what it left is in " + folder.string()});
  }

  const Path folder = writer.begin_run();
  RunRecord record;
  std::vector<MeasuredPart> parts;
  bool has_measured = false;
  for (const SweepPart& part : file.parts) {
    const MeasuredPart& measured =
        parts.emplace_back(measure_part(part, folder, budget, listener, record, outcome.findings));
    check_expectations(measured, outcome.findings);
    outcome.rows.push_back(measured.rows);
    record.ok_rows += std::ranges::count(measured.rows, Status::ok, &ResultRow::status);
    has_measured = has_measured || std::ranges::any_of(measured.rows, [](const ResultRow& row) {
                     return row.status != Status::unsupported;
                   });
  }
  try {
    if (has_measured) {
      outcome.run = writer.finish_run(folder, record);
      judge_and_record(file, parts, budget, writer, record, outcome);
    } else {
      const std::optional<Path> left = writer.abandon_run(folder);
      outcome.findings.push_back(
          {Kind::error,
           "no suite gave a result" + (left ? "; what there is lies in " + left->string() : "")});
    }
  } catch (const std::runtime_error& error) {  // What has been found so far is still reported.
    outcome.findings.push_back({Kind::error, error.what()});
  }
  return outcome;
}

}  // namespace kb
