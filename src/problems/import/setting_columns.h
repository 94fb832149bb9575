#pragma once

#include <vector>

#include "problems/import/workload.h"
#include "support/csv.h"

namespace kb {

// The columns of a table that hold problem_settings().
class SettingColumns {
 public:
  // Adds the columns that it finds to `used`.
  SettingColumns(const CsvReader& csv, std::vector<CsvReader::Column>& used);

  // From the current row, into a problem that has its sizes and layout. `is_swapped`: the table's
  // A is the problem's B. Throws Error with the line.
  void read(Problem& problem, bool is_swapped, Workload& workload) const;

 private:
  CsvReader::Column column_of(std::string_view key) const;
  std::string text_of(std::string_view key, bool is_swapped, Workload& workload) const;

  const CsvReader& csv_;
  std::vector<CsvReader::Column> columns_;
  CsvReader::Column stride_a_;
  CsvReader::Column stride_b_;
};

}  // namespace kb
