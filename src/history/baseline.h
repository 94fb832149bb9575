#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/history.h"

namespace kb {

// The ok rows that a history's runs are judged against.
class Baseline {
 public:
  struct Origin {
    std::string run;
    std::string file;  // Its name, without the folder and ".csv".
    RunRecord::Code code;
    SuiteInputs inputs;  // From the first of the baseline's runs that has the row and records them.
    std::optional<Replacement> replacement;
  };

  explicit Baseline(const History& history);  // Throws Error if one of its runs is damaged.

  const std::vector<ResultRow>& rows() const { return rows_; }
  // Of an element of rows().
  const Origin& origin_of(const ResultRow& row) const { return origins_[&row - rows_.data()]; }

 private:
  std::vector<ResultRow> rows_;
  std::vector<Origin> origins_;
};

}  // namespace kb
