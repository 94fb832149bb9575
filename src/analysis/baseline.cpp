#include "analysis/baseline.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "analysis/change.h"
#include "records/result_csv.h"
#include "support/error.h"

namespace kb {
namespace {

// Each earlier run votes, from -1 at the baseline's level to 1 at the slow one. The slowdown began
// where the sum of the votes since then is highest, so that one noisy night misleads in neither
// direction.
struct Search {
  Slowdown slowdown;
  double votes = 0;
  double most_votes = 0;

  enum class Step { earliest_so_far, go_on, done };
  Step take(const ResultRow& row) {
    constexpr double kDecisiveLead = 3;
    if (slowdown.follows_code && row.code_hash == slowdown.baseline_row->code_hash) {
      return Step::done;
    }
    const Estimate change = change_between(*slowdown.baseline_row, row).judged;
    if (change.margin() > slowdown.log_change) return Step::go_on;  // It cannot tell them apart.
    votes += std::clamp(2 * change.value / slowdown.log_change - 1, -1.0, 1.0);
    if (votes <= most_votes) return most_votes - votes >= kDecisiveLead ? Step::done : Step::go_on;
    most_votes = votes;
    return Step::earliest_so_far;
  }
};

// Rows that are gone would quietly take tonight's times as their baseline.
StoredRun whole_run(const History& history, const std::string& name) try {
  const Path folder = history.run_folder(name);
  if (!std::filesystem::exists(folder)) throw Error("it is gone");
  std::vector<std::string> ignored;  // The verdict needs no provenance.
  StoredRun run = read_run(folder, &ignored);
  for (const auto& [file, code] : run.record.code) {
    if (!exists(folder / (file + ".csv"))) throw Error("{}.csv is gone", file);
  }
  int64_t rows = 0;
  int64_t ok_rows = 0;
  for (const ResultFile& file : run.files) {
    rows += std::ssize(file.rows);
    ok_rows += std::ranges::count(file.rows, Status::ok, &ResultRow::status);
  }
  if (rows == 0) throw Error("it has no rows");
  if (ok_rows < run.record.ok_rows) {
    throw Error("it has {} of its {} ok rows", ok_rows, run.record.ok_rows);
  }
  return run;
} catch (const Error& damage) {
  throw Error("the baseline {} is damaged: {}. Restore it, or pin another run with --accept",
              history.run_folder(name).string(), damage.what());
}

}  // namespace

Baseline::Baseline(const History& history) {
  std::unordered_set<std::string> seen;
  for (const std::string& run : history.baseline_runs()) {
    auto [name, files, record] = whole_run(history, run);
    for (const ResultFile& file : files) {
      for (const ResultRow& row : file.rows) {
        if (row.status != Status::ok || !seen.insert(identity_of(row)).second) continue;
        rows_.push_back(row);
        origins_.push_back({run, file.path.stem(), record.code[file.path.stem()][row.backend]});
      }
    }
  }
}

std::map<std::string, std::string> first_appearances(const History& history,
                                                     const Baseline& baseline,
                                                     const std::string& run,
                                                     std::span<const Slowdown> slowdowns) {
  std::vector<std::string> earlier = history.run_names();
  earlier.erase(std::ranges::lower_bound(earlier, run), earlier.end());
  const RunRecord last = history.record_before(run);

  std::map<std::string, std::string> since;
  std::map<std::string, Search> searches;
  for (const Slowdown& slowdown : slowdowns) {
    const std::string identity = identity_of(*slowdown.baseline_row);
    const auto known = last.slower_since.find(identity);
    const bool goes_on = known != last.slower_since.end() &&
                         known->second > baseline.origin_of(*slowdown.baseline_row).run;
    since[identity] = goes_on ? known->second : run;
    if (!goes_on) searches.emplace(identity, Search{slowdown});
  }
  for (auto name = earlier.rbegin(); name != earlier.rend(); ++name) {
    std::erase_if(searches, [&](const auto& search) {
      return *name <= baseline.origin_of(*search.second.slowdown.baseline_row).run;
    });
    if (searches.empty()) break;
    std::vector<ResultRow> rows;
    try {
      rows = read_run_rows(history.run_folder(*name));
    } catch (const Error&) {
      continue;  // A damaged run has no vote.
    }
    for (const ResultRow& row : rows) {
      const auto search = searches.find(identity_of(row));
      if (search == searches.end() || row.status != Status::ok) continue;
      const Search::Step step = search->second.take(row);
      if (step == Search::Step::earliest_so_far) since[search->first] = *name;
      if (step == Search::Step::done) searches.erase(search);
    }
  }
  return since;
}

}  // namespace kb
