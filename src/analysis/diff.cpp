#include "analysis/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace kb {
namespace {

bool is_ok(const ResultRow* row) { return row != nullptr && row->status == Status::ok; }

// For a pair that has no two times to compare.
Verdict verdict_by_status(const RowPair& pair) {
  const auto failed = [](const ResultRow* row) {
    return row != nullptr && is_failure(row->status);
  };
  if (is_ok(pair.old_row)) return pair.new_row ? Verdict::newly_failing : Verdict::missing;
  if (is_ok(pair.new_row)) return pair.old_row ? Verdict::fixed : Verdict::added;
  if (!failed(pair.new_row)) return Verdict::skipped;
  return failed(pair.old_row) ? Verdict::still_failing : Verdict::newly_failing;
}

void add_method_notices(Diff& diff, bool correct_drift) {
  int64_t without_noise = 0;
  int64_t without_control = 0;
  int64_t with_moved_cores = 0;
  bool corrected_across_hosts = false;
  for (const RowDiff& row : diff.rows) {
    if (!row.change) continue;
    with_moved_cores += cores_moved(*row.old_row, *row.new_row) ? 1 : 0;
    if (row.change->corrected) {
      corrected_across_hosts = corrected_across_hosts || row.old_row->host != row.new_row->host;
    } else {
      ++(row.old_row->noise_percent && row.new_row->noise_percent ? without_control
                                                                  : without_noise);
    }
  }
  if (without_noise > 0) {
    diff.notices.push_back(
        fmt::format("{} judged on the threshold alone: as in iree-kernel-benchmark's files, no "
                    "noise is recorded.",
                    counted(without_noise, "row")));
  }
  if (without_control > 0 && correct_drift) {
    diff.notices.push_back(fmt::format(
        "{} judged on raw times, the machine's drift included: the runs share no control there.",
        counted(without_control, "row")));
  }
  if (with_moved_cores > 0 && correct_drift) {
    diff.notices.push_back(fmt::format(
        "In {} the threads ran on nearer cores in one run than in the other, as a hypervisor may "
        "arrange; their intervals allow for that.",
        counted(with_moved_cores, "row")));
  }
  if (corrected_across_hosts) {
    diff.notices.emplace_back(
        "The correction also cancels one host's speed against another's; --no_correction keeps "
        "it.");
  }
}

}  // namespace

std::optional<bool> RowDiff::code_changed() const {
  if (!old_row || !new_row || old_row->code_hash.empty() || new_row->code_hash.empty()) return {};
  return old_row->code_hash != new_row->code_hash;
}

int64_t Diff::count(Verdict verdict) const {
  return std::ranges::count(rows, verdict, &RowDiff::verdict);
}

Verdict Diff::overall() const {
  using enum Verdict;
  for (const Verdict verdict : {newly_failing, missing, slower, inconclusive, faster}) {
    if (count(verdict) > 0) return verdict;
  }
  return same;
}

std::optional<double> Diff::mean_change_percent() const {
  double sum = 0;
  double changes = 0;
  for (const RowDiff& row : rows) {
    sum += row.change ? row.change->judged().value : 0;
    changes += row.change ? 1 : 0;
  }
  return changes > 0 ? std::optional(Estimate{sum / changes}.percent()) : std::nullopt;
}

void Diff::sort_worst_first() {
  std::ranges::stable_sort(rows, {}, [](const RowDiff& row) {
    return std::pair(row.verdict, row.change ? -row.change->judged().value : 0);
  });
}

Diff diff_rows(std::span<const ResultRow> old_rows, std::span<const ResultRow> new_rows,
               const DiffSettings& settings) {
  Matching matching = match_rows(old_rows, new_rows, settings.across);
  const auto both_ok = [](const RowPair& pair) {
    return is_ok(pair.old_row) && is_ok(pair.new_row);
  };
  const int64_t compared = std::ranges::count_if(matching.pairs, both_ok);

  Diff diff{{}, std::move(matching.notices), settings.threshold_percent};
  diff.rows.reserve(matching.pairs.size());
  for (const RowPair& pair : matching.pairs) {
    if (both_ok(pair)) {
      const Change change = change_between(*pair.old_row, *pair.new_row, settings.correct_drift);
      diff.rows.push_back({pair, change.verdict(settings.threshold_percent, compared), change});
    } else {
      diff.rows.push_back({pair, verdict_by_status(pair)});
    }
  }
  diff.sort_worst_first();
  add_method_notices(diff, settings.correct_drift);
  return diff;
}

}  // namespace kb
