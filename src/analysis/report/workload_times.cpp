#include "analysis/report/workload_times.h"

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/text.h"

namespace kb {

WorkloadTimes::WorkloadTimes(const Results& results) {
  const auto has_count = [](const ShownRow& shown) { return shown.row->entry.count > 1; };
  if (std::ranges::none_of(results.rows, has_count)) return;

  std::map<Dtype, std::set<std::string>> problems;
  for (const ShownRow& shown : results.rows) {
    problems[shown.problem().dtype()].insert(shown.problem().in_dtype(Dtype::f32).name());
  }
  compares_dtypes_ = problems.size() > 1 && std::ranges::all_of(problems, [&](const auto& each) {
                       return each.second == problems.begin()->second;
                     });
  totals_.resize(results.series.size());
  for (const ShownRow& shown : results.rows) {
    totals_[shown.series][key_of(shown)] += shown.seconds().value_or(0) * shown.row->entry.count;
  }
}

std::optional<Dtype> WorkloadTimes::key_of(const ShownRow& row) const {
  return compares_dtypes_ ? std::optional(row.problem().dtype()) : std::nullopt;
}

std::string WorkloadTimes::text(size_t series) const {
  std::vector<std::string> parts;
  for (const auto& [dtype, seconds] : totals_[series]) {
    if (seconds == 0) continue;
    parts.push_back(format_duration(seconds) +
                    (dtype ? fmt::format(" in {}", name_of(*dtype)) : ""));
  }
  return join(parts, ", ");
}

}  // namespace kb
