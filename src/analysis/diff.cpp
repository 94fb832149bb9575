#include "analysis/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "records/identity.h"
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

RowDiff compare(const RowPair& pair, const DiffSettings& settings, int64_t rows) {
  Change change = change_between(*pair.old_row, *pair.new_row, settings.correct_drift);
  const auto& judgements = settings.swept.judgements;
  const auto found =
      judgements.empty() ? judgements.end() : judgements.find(identity_of(*pair.new_row));
  const Judgement* const swept = found != judgements.end() ? &found->second : nullptr;
  // A sweep measures its suspects again, and so knows more than the two files.
  if (swept != nullptr && !swept->evidence.empty()) {
    change.basis = Basis::sweep;
    change.judged = swept->change;
  }
  const bool is_judged = swept != nullptr && swept->threshold_percent == settings.threshold_percent;
  return {pair, is_judged ? swept->verdict : change.verdict(settings.threshold_percent, rows),
          change};
}

void skip_replaced_rows(Diff& diff, const std::map<std::string, Replacement>& replaced) {
  int64_t count = 0;
  for (RowDiff& row : diff.rows) {
    if (row.verdict != Verdict::missing || !replaced.contains(identity_of(*row.old_row))) continue;
    row.verdict = Verdict::skipped;
    ++count;
  }
  if (count == 0) return;
  diff.notices.push_back(fmt::format("{} skipped: a new default has put others in their place.",
                                     counted(count, "row")));
}

void add_method_notices(Diff& diff, bool correct_drift) {
  const auto add = [&](const auto& applies, std::string_view text) {
    const int64_t rows = std::ranges::count_if(diff.rows, [&](const RowDiff& row) {
      return row.change && applies(*row.old_row, *row.new_row, row.change->basis);
    });
    if (rows > 0) diff.notices.push_back(fmt::format("{} {}", counted(rows, "row"), text));
  };
  using Row = const ResultRow&;
  const auto has_noise = [](Row a, Row b) { return a.noise_percent && b.noise_percent; };
  add([&](Row a, Row b, Basis basis) { return basis == Basis::none && !has_noise(a, b); },
      "judged on the threshold alone: as in iree-kernel-benchmark's files, no noise is recorded.");
  add([](Row, Row, Basis basis) { return basis == Basis::least_time; },
      "corrected for the change of method: the times of kernel-bench 0.2.0 include busy spells, "
      "so its least time and its control stand in for them.");
  add([](Row, Row, Basis basis) { return basis == Basis::sweep; },
      "corrected by the sweep, which measured again.");
  add([](Row a, Row b, Basis) { return a.quiet_samples == 0 || b.quiet_samples == 0; },
      "had no quiet samples in a run, which widens the interval.");
  add(
      [](Row a, Row b, Basis) {
        return find_cache(a.cache) == Cache::weights && a.cache == b.cache &&
               a.entry.problem.weights_in != b.entry.problem.weights_in;
      },
      "had the weights in A in one run and in B in the other, so another operand came from "
      "memory.");
  if (!correct_drift) return;
  add([&](Row a, Row b, Basis basis) { return basis == Basis::none && has_noise(a, b); },
      "judged on raw times, the machine's drift included: the runs share no control there.");
  add([](Row a, Row b, Basis) { return cores_moved(a, b); },
      "ran on nearer cores in one run than in the other, as a hypervisor may arrange; the interval "
      "allows for that.");
  add([](Row a, Row b, Basis basis) { return basis != Basis::none && a.host != b.host; },
      "corrected across hosts, which cancels one's speed against the other's; --no_correction "
      "keeps it.");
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

std::optional<Estimate> Diff::mean_change() const {
  std::vector<Estimate> changes;
  for (const RowDiff& row : rows) {
    if (row.change) changes.push_back(row.change->judged);
  }
  return changes.empty() ? std::nullopt : std::optional(mean_of(changes));
}

void Diff::sort_worst_first() {
  std::ranges::stable_sort(rows, {}, [](const RowDiff& row) {
    return std::pair(row.verdict, row.change ? -row.change->judged.value : 0);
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
    diff.rows.push_back(both_ok(pair) ? compare(pair, settings, compared)
                                      : RowDiff{pair, verdict_by_status(pair)});
  }
  skip_replaced_rows(diff, settings.swept.replaced);
  diff.sort_worst_first();
  add_method_notices(diff, settings.correct_drift);
  return diff;
}

}  // namespace kb
