#include "sweep/new_defaults.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "records/identity.h"
#include "session/row_maker.h"
#include "support/hash.h"

namespace kb {
namespace {

// No default changes these.
auto fixed_parts(const ResultRow& row) {
  return std::tuple(row.backend, row.target, row.threads, row.entry.problem.n, row.entry.problem.k);
}

// Whether `now` has the rows of `then`: in any division into a batch, or as one of its groups.
bool has_rows_of(const Problem& now, const Problem& then) {
  return now.m * now.batch == then.m * then.batch || std::ranges::count(now.groups, then.m) > 0;
}

// Whether the program, and not the user, has changed these columns. Where the baseline did not
// record its inputs, it comes from an earlier release, and they are taken to be as today's.
bool is_new_default(const std::vector<std::string>& columns, const SuiteInputs& then,
                    const SuiteInputs& now) {
  if (then.program_hash == now.program_hash) return false;
  const bool is_recorded = !then.program_hash.empty();
  bool changes_problem = false;
  bool has_default_field = false;
  for (const std::string& column : columns) {
    const bool is_defaulted =
        now.defaulted.contains(column) && (!is_recorded || then.defaulted.contains(column));
    // The sizes, the layout and the result type may follow from a field that has changed.
    const bool has_own_option = column == "cache" || column == "dtype" || find_setting(column);
    if (has_own_option && !is_defaulted) return false;
    if (column == "cache") continue;
    changes_problem = true;
    has_default_field |= is_defaulted;
  }
  return !changes_problem ||
         (has_default_field && (!is_recorded || then.problems_hash == now.problems_hash));
}

using SelectedRows = std::unordered_map<std::string, ResultRow>;  // By identity.

SelectedRows selected_rows(const Session& session) {
  SelectedRows rows;
  for (size_t problem = 0; problem < session.selected.entries.size(); ++problem) {
    for (size_t backend = 0; backend < session.backends.size(); ++backend) {
      const ResultRow row = blank_row(session, problem, backend);
      rows.emplace(identity_of(row), row);
    }
  }
  return rows;
}

// The rows of the baseline that `row` may have replaced. A new row comes from those that it differs
// from least. Any other must be gone, and `row` must have gained its calls.
std::vector<const ResultRow*> predecessors_of(const ResultRow& row,
                                              const std::vector<const ResultRow*>& candidates,
                                              const Baseline& baseline,
                                              const SelectedRows& selected) {
  std::multimap<size_t, const ResultRow*> by_distance;
  for (const ResultRow* const old : candidates) {
    if (has_rows_of(row.entry.problem, old->entry.problem)) {
      by_distance.emplace(differing_columns(*old, row).size(), old);
    }
  }
  // A row that joined the baseline later than the others is still new to them.
  const auto own = by_distance.find(0);
  const auto is_older = [&](const auto& other) {
    return baseline.origin_of(*other.second).run < baseline.origin_of(*own->second).run;
  };
  if (own != by_distance.end() && std::ranges::any_of(by_distance, is_older)) {
    by_distance.erase(own);
  }

  std::vector<const ResultRow*> predecessors;
  int64_t calls_left = row.entry.count;
  for (const auto& [distance, old] : by_distance) {
    const bool is_gone = !selected.contains(identity_of(*old));
    if (distance == by_distance.begin()->first || (is_gone && calls_left >= old->entry.count)) {
      calls_left -= old->entry.count;
      if (is_gone) predecessors.push_back(old);
    }
  }
  return predecessors;
}

}  // namespace

SuiteInputs inputs_of(const Session& session) {
  std::string hashes;
  for (const Path& file : session.selected.files) {
    if (std::error_code gone; is_regular_file(file, gone)) hashes += hash_file(file);
  }
  // Read through /proc, as a build may have replaced the file since this program started.
  return {hash_file("/proc/self/exe"), hash_text(hashes), session.defaulted};
}

std::map<const ResultRow*, std::vector<Successor>> find_successors(const Baseline& baseline,
                                                                   const SweepPart& part,
                                                                   const SuiteInputs& inputs) {
  std::map<decltype(fixed_parts({})), std::vector<const ResultRow*>> candidates;
  for (const ResultRow& row : baseline.rows()) {
    const Baseline::Origin& origin = baseline.origin_of(row);
    if (origin.file == part.name && !origin.replacement) {
      candidates[fixed_parts(row)].push_back(&row);
    }
  }
  const SelectedRows selected = selected_rows(part.session);
  std::map<const ResultRow*, std::vector<Successor>> successors;
  for (const auto& [identity, row] : selected) {
    for (const ResultRow* const old :
         predecessors_of(row, candidates[fixed_parts(row)], baseline, selected)) {
      std::vector<std::string> columns = differing_columns(*old, row);
      if (!is_new_default(columns, baseline.origin_of(*old).inputs, inputs)) continue;
      std::erase_if(columns,
                    [&](const auto& column) { return !inputs.defaulted.contains(column); });
      successors[old].push_back({identity, std::move(columns)});
    }
  }
  for (auto& [old, rows] : successors) std::ranges::sort(rows, {}, &Successor::identity);
  return successors;
}

}  // namespace kb
