#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/change.h"
#include "analysis/row_matching.h"
#include "history/history.h"
#include "support/verdict.h"

namespace kb {

struct DiffSettings {
  double threshold_percent = kDefaultThresholdPercent;
  std::vector<std::string> across;  // Columns in which paired rows may differ.
  bool correct_drift = true;
  RunRecord swept;  // What a sweep said of these very rows, if one did.
};

struct RowDiff : RowPair {
  Verdict verdict;
  std::optional<Change> change;

  const ResultRow& row() const { return new_row != nullptr ? *new_row : *old_row; }
  std::optional<bool> code_changed() const;  // Nothing if a hash is missing.
};

// Points into the rows that it was made from.
struct Diff {
  std::vector<RowDiff> rows;  // Worst first.
  std::vector<std::string> notices;
  double threshold_percent;

  int64_t count(Verdict verdict) const;
  Verdict overall() const;
  std::optional<Estimate> mean_change() const;  // Geometric, over the rows with a change.
  void sort_worst_first();
};

Diff diff_rows(std::span<const ResultRow> old_rows, std::span<const ResultRow> new_rows,
               const DiffSettings& settings);

}  // namespace kb
