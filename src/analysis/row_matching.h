#pragma once

#include <span>
#include <string>
#include <vector>

#include "records/result_row.h"

namespace kb {

// An old and a new row of the same measurement. One of them may be null.
struct RowPair {
  const ResultRow* old_row;
  const ResultRow* new_row;
};

struct Matching {
  std::vector<RowPair> pairs;  // In the order of the new rows, then the old ones without a partner.
  std::vector<std::string> notices;
};

// Pairs rows by identity, apart from the columns named in `across` and those that one side leaves
// empty. One old row may stand against several new ones. Throws Error for an unknown column, and
// if a new row could pair with several old ones.
Matching match_rows(std::span<const ResultRow> old_rows, std::span<const ResultRow> new_rows,
                    const std::vector<std::string>& across);

}  // namespace kb
