#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/history.h"

namespace kb {

// The ok rows that a history's runs are judged against.
class Baseline {
 public:
  struct Origin {
    std::string run;
    std::string file;  // Its name, without the folder and ".csv".
    RunRecord::Code code;
  };

  explicit Baseline(const History& history);  // Throws Error if one of its runs is damaged.

  const std::vector<ResultRow>& rows() const { return rows_; }
  // Of an element of rows().
  const Origin& origin_of(const ResultRow& row) const { return origins_[&row - rows_.data()]; }

 private:
  std::vector<ResultRow> rows_;
  std::vector<Origin> origins_;
};

struct Slowdown {
  const ResultRow* baseline_row;
  double log_change;
  bool follows_code;  // Pairing has shown that the baseline's code is not slow.
};

// For slowdowns seen in `run`, by identity: the run where each first appeared. Earlier runs are
// read, latest first, only as far back as it takes.
std::map<std::string, std::string> first_appearances(const History& history,
                                                     const Baseline& baseline,
                                                     const std::string& run,
                                                     std::span<const Slowdown> slowdowns);

}  // namespace kb
