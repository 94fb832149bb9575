#pragma once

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
  std::string (*write)(const ResultRow&);
  // Called in the table's order, for the columns that a file has. Null if the column follows from
  // others.
  void (*read)(const Cell&, ResultRow&);
};

// In the order of the file. The first fourteen are iree-kernel-benchmark's.
std::span<const ResultColumn> result_columns();

}  // namespace kb
