#include "sweep/judge.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <tuple>

#include "records/result_csv.h"

namespace kb {
namespace {

using Kind = Finding::Kind;

// Notes that a row is not ok, and says since when.
class FailureLog {
 public:
  FailureLog(const History& history, const std::string& run, RunRecord& record,
             std::vector<Finding>& findings)
      : run_(run), record_(record), findings_(findings), last_(history.record_before(run)) {}

  void add(Kind kind, const ResultRow& row, std::string_view cause) {
    const std::string identity = identity_of(row);
    const std::string& since = last_.failing_since.try_emplace(identity, run_).first->second;
    if (!record_.failing_since.emplace(identity, since).second) return;
    findings_.push_back(
        {kind, fmt::format("{}: {}. First appeared in run {}", identity, cause, since)});
  }
  void add(const ResultRow& row) {
    add(Kind::failed, row,
        fmt::format("{}{}{}", name_of(row.status), row.note.empty() ? "" : ": ", row.note));
  }

 private:
  const std::string& run_;
  RunRecord& record_;
  std::vector<Finding>& findings_;
  RunRecord last_;
};

void report_missing(const ResultRow& row, const std::string& file,
                    const std::vector<MeasuredPart>& parts, FailureLog& failures) {
  const auto part =
      std::ranges::find(parts, file, [](const MeasuredPart& one) { return one.part->name; });
  if (part != parts.end() && part->could_not_run) return;  // Its error says it once for all rows.
  failures.add(Kind::missing, row,
               part != parts.end() && part->ran_out_of_time
                   ? "out of time"
                   : "the sweep file no longer selects it");
}

Finding finding_about(const Suspect& suspect) {
  constexpr Kind kByState[] = {Kind::unresolved, Kind::slower, Kind::cleared, Kind::failed};
  const std::string identity = identity_of(*suspect.diff.new_row);
  if (suspect.state == Suspect::State::failed) {
    return {Kind::failed, identity + ": " + suspect.evidence};
  }
  return {kByState[static_cast<int>(suspect.state)],
          fmt::format("{}: {:+.1f}% ({:+.1f}% to {:+.1f}%), {}{}{}", identity, suspect.percent,
                      suspect.low_percent, suspect.high_percent, suspect.evidence,
                      suspect.was_paired ? ""
                      : suspect.code_changed
                          ? "; the code changed, but could not be paired with the baseline's"
                          : "; the code is unchanged",
                      suspect.since.empty() ? "" : ". First appeared in run " + suspect.since)};
}

void date_slowdowns(std::deque<Suspect>& suspects, const History& history, const Baseline& baseline,
                    const std::string& run, RunRecord& record) {
  std::vector<Slowdown> slowdowns;
  for (const Suspect& suspect : suspects) {
    if (suspect.state != Suspect::State::slower) continue;
    const bool follows_code = suspect.was_paired && suspect.diff.code_changed() == true;
    slowdowns.push_back({suspect.diff.old_row, std::log1p(suspect.percent / 100), follows_code});
  }
  record.slower_since = first_appearances(history, baseline, run, slowdowns);
  for (Suspect& suspect : suspects) {
    const auto since = record.slower_since.find(identity_of(*suspect.diff.old_row));
    if (since != record.slower_since.end()) suspect.since = since->second;
  }
}

}  // namespace

void report_failed_rows(const std::vector<MeasuredPart>& parts, const History& history,
                        const std::string& run, RunRecord& record, std::vector<Finding>& findings) {
  FailureLog failures(history, run, record, findings);
  for (const MeasuredPart& measured : parts) {
    for (const ResultRow& row : measured.rows) {
      if (is_failure(row.status)) failures.add(row);
    }
  }
}

bool judge_against_baseline(const std::vector<MeasuredPart>& parts, const History& history,
                            const std::string& run, const Budget& budget, RunRecord& record,
                            std::vector<Finding>& findings) {
  if (history.baseline_runs() == std::vector{run}) return false;
  const Baseline baseline(history);
  std::vector<ResultRow> rows;
  std::vector<const SweepPart*> part_of_row;
  for (const MeasuredPart& measured : parts) {
    rows.insert(rows.end(), measured.rows.begin(), measured.rows.end());
    part_of_row.resize(rows.size(), measured.part);
  }
  const Diff diff = diff_rows(baseline.rows(), rows, {});
  const int64_t compared =
      std::ranges::count_if(diff.rows, [](const RowDiff& row) { return row.change.has_value(); });

  FailureLog failures(history, run, record, findings);
  std::deque<Suspect> suspects;
  // Those that can be measured together: one backend, with one baseline code.
  std::map<std::tuple<const SweepPart*, size_t, std::string, std::string>, std::vector<Suspect*>>
      groups;
  for (RowDiff row : diff.rows) {
    if (row.verdict == Verdict::newly_failing) failures.add(*row.new_row);
    if (row.verdict == Verdict::missing) {
      report_missing(*row.old_row, baseline.origin_of(*row.old_row).file, parts, failures);
    }
    if (!row.change) continue;

    const SweepPart* const part = part_of_row[row.new_row - rows.data()];
    const Change& change = *row.change;
    row.verdict = change.verdict(part->threshold_percent, compared);
    if (row.verdict == Verdict::faster) {
      findings.push_back({Kind::faster, fmt::format("{}: {:+.1f}%", identity_of(*row.new_row),
                                                    change.judged().percent())});
    }
    if (row.verdict != Verdict::slower && change.high_percent() <= part->threshold_percent) {
      continue;
    }

    const auto& backends = part->session.backends;
    const size_t backend =
        std::ranges::find(backends, row.new_row->backend, &BackendSpec::label) - backends.begin();
    const Baseline::Origin& origin = baseline.origin_of(*row.old_row);
    suspects.push_back(
        {row, row.code_changed() == true || origin.code.spec != part->specs[backend]});
    groups[{part, backend, origin.run, origin.file}].push_back(&suspects.back());
  }

  for (const auto& [key, group] : groups) {
    confirm_suspects(group, *std::get<0>(key), std::get<1>(key), history,
                     baseline.origin_of(*group.front()->diff.old_row), budget);
  }
  date_slowdowns(suspects, history, baseline, run, record);
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::percent);
  std::ranges::transform(suspects, std::back_inserter(findings), finding_about);
  return diff.count(Verdict::added) > 0;
}

}  // namespace kb
