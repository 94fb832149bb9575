#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report/results.h"

namespace kb {

// Each series' time over all calls. Dtypes that all have the same problems are alternatives, so
// each then has a total of its own.
class WorkloadTimes {
 public:
  explicit WorkloadTimes(const Results& results);

  bool empty() const { return totals_.empty(); }  // The rows have no counts.
  double seconds_with(const ShownRow& row) const { return totals_[row.series].at(key_of(row)); }
  std::string text(size_t series) const;

 private:
  std::optional<Dtype> key_of(const ShownRow& row) const;

  bool compares_dtypes_ = false;
  std::vector<std::map<std::optional<Dtype>, double>> totals_;
};

}  // namespace kb
