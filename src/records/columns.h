#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "records/result_row.h"
#include "support/csv.h"

namespace kb {

// One column of a result file.
struct ResultColumn {
  struct Cell {
    const CsvReader& reader;
    CsvReader::Column column;
    std::string_view title;
  };

  std::string_view title;
  std::function<std::string(const ResultRow&)> write;
  // Called in the table's order, for the columns that a file has. Null if the column follows from
  // others.
  std::function<void(const Cell&, ResultRow&)> read;
};

// In the order of the file. The first fourteen are iree-kernel-benchmark's.
std::span<const ResultColumn> result_columns();

}  // namespace kb
