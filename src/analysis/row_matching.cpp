#include "analysis/row_matching.h"

#include <algorithm>
#include <functional>
#include <set>
#include <unordered_map>

#include "records/identity.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

using Rows = std::span<const ResultRow>;

std::vector<std::string> values_in(Rows rows,
                                   const std::function<std::string(const ResultRow&)>& value) {
  std::set<std::string> values;
  std::string last;
  for (const ResultRow& row : rows) {
    if (std::string next = value(row); next != last) values.insert(last = std::move(next));
  }
  values.erase("");
  return {values.begin(), values.end()};
}

std::string listed(std::vector<std::string> values) {
  constexpr size_t kMostShown = 5;
  if (values.size() > kMostShown) {
    values.resize(kMostShown);
    values.emplace_back("...");
  }
  return join(values, ", ");
}

void check_columns(const std::vector<std::string>& across) {
  std::vector<std::string> columns;
  for (const Mode& mode : identity_modes()) columns.emplace_back(mode.column);
  for (const Field& setting : problem_settings()) columns.emplace_back(setting.key);
  for (const std::string& column : across) {
    if (std::ranges::count(columns, column) > 0) continue;
    throw Error("cannot compare across '{}'; the choices are: {}", column, join(columns, ", "));
  }
}

// A column of the identity, with the values that each file has in it.
struct ColumnValues {
  std::string column;
  std::vector<std::string> before;
  std::vector<std::string> after;
};

std::vector<ColumnValues> identity_values(Rows old_rows, Rows new_rows) {
  std::vector<ColumnValues> all;
  const auto add = [&](std::string_view column, const auto& value) {
    all.push_back({std::string(column), values_in(old_rows, value), values_in(new_rows, value)});
  };
  const auto kind_of_result = [](const ResultRow& row) -> std::string {
    return !row.entry.problem.has_raw_accumulators() ? "default" : "raw";
  };
  for (const Mode& mode : identity_modes()) {
    // The result's type also follows the dtype, which is no difference in mode.
    add(mode.column, mode.column == "result_dtype" ? +kind_of_result : mode.value);
  }
  for (const Field& setting : problem_settings()) {
    add(setting.key, [&](const ResultRow& row) { return setting_label(row, setting); });
  }
  return all;
}

// Those in which paired rows may differ: as asked, and those that one file leaves empty.
std::vector<std::string> free_columns(Rows old_rows, Rows new_rows,
                                      const std::vector<std::string>& across,
                                      std::vector<std::string>& notices) {
  std::vector<std::string> free = across;
  std::vector<std::string> needed = across;
  std::vector<std::string> unpaired;  // The differences that keep rows apart.
  for (const auto& [column, before, after] : identity_values(old_rows, new_rows)) {
    if (before.empty() || after.empty()) {
      free.push_back(column);
      continue;
    }
    if (before == after) continue;
    const std::string difference =
        fmt::format("{}: {} against {}", column, listed(before), listed(after));
    if (covers_column(across, column)) {
      notices.push_back("The files differ in " + difference +
                        ". Rows are paired across it, as asked.");
    } else if (!covers_column(needed, column)) {
      needed.push_back(column);
      unpaired.push_back(difference);
    }
  }
  if (!unpaired.empty()) {
    notices.push_back(
        fmt::format("The files differ in {}. Rows that differ so are paired only with --across {}.",
                    join(unpaired, "; and in "), join(needed, ",")));
  }
  return free;
}

// Where a file repeats a row, the first stands for all, unless a later one failed.
void fold_repeat(const ResultRow*& kept, const ResultRow& repeat, int64_t& repeats) {
  if (!is_failure(kept->status) && is_failure(repeat.status)) kept = &repeat;
  ++repeats;
}

}  // namespace

Matching match_rows(Rows old_rows, Rows new_rows, const std::vector<std::string>& across) {
  check_columns(across);
  Matching matching;
  const std::vector<std::string> columns =
      free_columns(old_rows, new_rows, across, matching.notices);
  int64_t repeats = 0;

  struct Partner {
    const ResultRow* row;
    std::vector<size_t> pairs;
  };
  std::vector<Partner> partners;
  std::unordered_map<std::string, size_t> places(2 * old_rows.size());
  for (const ResultRow& row : old_rows) {
    const auto [place, is_new] = places.try_emplace(identity_of(row, columns), partners.size());
    if (is_new) {
      partners.push_back({&row});
    } else if (const ResultRow*& kept = partners[place->second].row;
               identity_of(*kept) == identity_of(row)) {
      fold_repeat(kept, row, repeats);
    } else {
      throw Error("two old rows would pair with the same new one: {} and {}. Keep one of them{}",
                  identity_of(*kept), identity_of(row),
                  kept->backend != row.backend ? ", with --old_backend LABEL" : "");
    }
  }

  std::vector<RowPair>& pairs = matching.pairs;
  for (const ResultRow& row : new_rows) {
    const auto [place, is_new] = places.try_emplace(identity_of(row, columns), partners.size());
    Partner& partner = is_new ? partners.emplace_back() : partners[place->second];
    const auto repeated = std::ranges::find_if(partner.pairs, [&](size_t pair) {
      return identity_of(*pairs[pair].new_row) == identity_of(row);
    });
    if (repeated != partner.pairs.end()) {
      fold_repeat(pairs[*repeated].new_row, row, repeats);
    } else {
      partner.pairs.push_back(pairs.size());
      pairs.push_back({partner.row, &row});
    }
  }
  for (const Partner& partner : partners) {
    if (partner.pairs.empty()) pairs.push_back({partner.row, nullptr});
  }

  if (repeats > 0) {
    matching.notices.push_back(fmt::format(
        "{} left out for repeating an earlier row; a failed repeat is used in its place.",
        counted(repeats, "row")));
  }
  const auto host = [](const ResultRow& row) { return row.host; };
  const std::vector<std::string> before = values_in(old_rows, host);
  const std::vector<std::string> after = values_in(new_rows, host);
  if (!before.empty() && !after.empty() && before != after) {
    matching.notices.push_back(fmt::format("The files come from different hosts: {} against {}.",
                                           listed(before), listed(after)));
  }
  return matching;
}

}  // namespace kb
