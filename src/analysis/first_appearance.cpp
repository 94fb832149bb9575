#include "analysis/first_appearance.h"

#include <algorithm>

#include "analysis/change.h"
#include "records/identity.h"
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

}  // namespace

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
