#include "sweep/judge.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <tuple>

#include "analysis/first_appearance.h"
#include "records/identity.h"
#include "support/text.h"
#include "sweep/absent_rows.h"

namespace kb {
namespace {

using Kind = Finding::Kind;

Kind kind_of(const Suspect& suspect) {
  const auto& [baseline, threshold, verdict, change, evidence] = suspect.judgement;
  if (verdict == Verdict::slower) return Kind::slower;
  if (verdict != Verdict::inconclusive || change.percent() <= threshold) return Kind::cleared;
  // A noisy baseline would otherwise put the same unchanged code in every night's mail.
  const bool is_within_noise =
      !suspect.code_changed && change.low_percent() <= 0 && change.percent() <= 2 * threshold;
  return is_within_noise ? Kind::cleared : Kind::unresolved;
}

Finding finding_about(const Suspect& suspect, const RunRecord& record) {
  const std::string identity = identity_of(*suspect.rows.new_row);
  if (!suspect.failure.empty()) return {Kind::failed, identity + ": " + suspect.failure};
  const Judgement& judgement = suspect.judgement;
  const auto since = record.slower_since.find(identity);
  return {
      kind_of(suspect),
      fmt::format(
          "{}: {}, {}{}{}", identity, change_text(judgement.change),
          judgement.evidence.empty() ? "measured once, for lack of time" : judgement.evidence,
          suspect.was_paired     ? ""
          : suspect.code_changed ? "; the code changed, but the baseline's could not stand in"
                                 : "; the code is unchanged",
          since == record.slower_since.end() ? "" : ". First appeared in run " + since->second)};
}

void record_suspects(const std::deque<Suspect>& suspects, const History& history,
                     const Baseline& baseline, const std::string& run, RunRecord& record) {
  std::vector<Slowdown> slowdowns;
  for (const Suspect& suspect : suspects) {
    const auto& [old_row, new_row] = suspect.rows;
    Judgement& judgement = record.judgements[identity_of(*new_row)] = suspect.judgement;
    if (!suspect.failure.empty()) {
      judgement.verdict = Verdict::newly_failing;
      judgement.evidence = suspect.failure;
    }
    if (judgement.verdict != Verdict::slower) continue;
    const bool follows_code = suspect.was_paired && old_row->code_hash != new_row->code_hash;
    slowdowns.push_back({old_row, judgement.change.value, follows_code});
  }
  record.slower_since = first_appearances(history, baseline, run, slowdowns);
}

}  // namespace

void report_failed_rows(const std::vector<MeasuredPart>& parts, const History& history,
                        const std::string& run, RunRecord& record, std::vector<Finding>& findings) {
  FailureLog failures(history, run, record, findings);
  for (const MeasuredPart& measured : parts) {
    for (const ResultRow& row : measured.rows) {
      if (is_failure(row.status)) failures.add_failed(row);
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
  const std::set<std::string> replacing =
      report_absent_rows(parts, baseline, run, record, failures, findings);
  int64_t added = 0;
  bool lacks_inputs = false;
  std::deque<Suspect> suspects;
  // Those that can be measured together: one backend, with one baseline code.
  std::map<std::tuple<const SweepPart*, size_t, std::string, std::string>, std::vector<Suspect*>>
      groups;
  for (const RowDiff& row : diff.rows) {
    if (row.verdict == Verdict::newly_failing) failures.add_failed(*row.new_row);
    if (row.verdict == Verdict::added && !replacing.contains(identity_of(*row.new_row))) ++added;
    if (!row.change) continue;

    const SweepPart* const part = part_of_row[row.new_row - rows.data()];
    const Baseline::Origin& origin = baseline.origin_of(*row.old_row);
    lacks_inputs |= origin.inputs.program_hash.empty();
    const double threshold = part->threshold_percent();
    const std::string identity = identity_of(*row.new_row);
    const Judgement& judgement = record.judgements[identity] = {
        origin.run, threshold, row.change->verdict(threshold, compared), row.change->judged};
    if (judgement.verdict == Verdict::faster) {
      findings.push_back({Kind::faster, identity + ": " + change_text(judgement.change)});
    }
    if (!may_be_slower(judgement.change, threshold)) continue;

    const auto& backends = part->session.backends;
    const size_t backend =
        std::ranges::find(backends, row.new_row->backend, &BackendSpec::label) - backends.begin();
    suspects.push_back(
        {row, row.code_changed() == true || origin.code.spec != part->specs[backend], judgement});
    groups[{part, backend, origin.run, origin.file}].push_back(&suspects.back());
  }

  for (const auto& [key, group] : groups) {
    confirm_suspects(group, *std::get<0>(key), std::get<1>(key), history,
                     baseline.origin_of(*group.front()->rows.old_row), budget);
  }
  record_suspects(suspects, history, baseline, run, record);
  std::ranges::stable_sort(suspects, std::greater(),
                           [](const Suspect& suspect) { return suspect.judgement.change.value; });
  for (const Suspect& suspect : suspects) findings.push_back(finding_about(suspect, record));
  if (added > 0) {
    findings.push_back({Kind::note, fmt::format("this run is now the baseline of {} that had none",
                                                counted(added, "row"))});
  }
  return added > 0 || !replacing.empty() || lacks_inputs;
}

void report_unsupported_rows(const std::vector<MeasuredPart>& parts, const History& history,
                             const std::string& run, RunRecord& record,
                             std::vector<Finding>& findings) {
  const RunRecord last = history.record_before(run);
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const MeasuredPart& measured : parts) {
    for (const ResultRow& row : measured.rows) {
      const std::string identity = identity_of(row);
      if (row.status != Status::unsupported || record.failing_since.contains(identity)) continue;
      record.unsupported.insert(identity);
      if (!last.unsupported.contains(identity)) by_reason[row.note].push_back(identity);
    }
  }
  for (const auto& [reason, rows] : by_reason) {
    findings.push_back(
        {Kind::note,
         fmt::format("{}{}: unsupported, and so not watched: {}", rows.front(),
                     rows.size() > 1 ? fmt::format(" and {} more", rows.size() - 1) : "", reason)});
  }
}

}  // namespace kb
