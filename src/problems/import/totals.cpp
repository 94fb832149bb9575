#include "problems/import/totals.h"

#include <algorithm>
#include <utility>

namespace kb {

bool says_total(std::string_view cell) {
  constexpr std::string_view kTotals[] = {
      "total",         "totals", "subtotal",       "grand total", "sum",    "summe",
      "zwischensumme", "gesamt", "gesamtergebnis", "ergebnis",    "somme",  "total général",
      "totale",        "somma",  "suma",           "soma",        "totaal", "summa",
      "Итого",         "合计",   "总计",           "合計"};
  return std::ranges::count(kTotals, cell.substr(0, cell.find(':'))) > 0;
}

bool RunningTotal::is_reached_by(const Problem& row, bool is_bare) {
  const std::array<double, 3> sizes = {1.0 * row.m, 1.0 * row.n, 1.0 * row.k};
  const bool was_bare = std::exchange(was_bare_, is_bare);
  if (is_bare && !was_bare && rows_ > 1 && sizes == sums_) return true;
  for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += sizes[i];
  ++rows_;
  return false;
}

}  // namespace kb
