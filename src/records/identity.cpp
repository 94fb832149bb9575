#include "records/identity.h"

#include <algorithm>

#include "machine/cache_mode.h"
#include "support/text.h"

namespace kb {
namespace {

constexpr Mode kModes[] = {
    {"result_dtype",
     [](const ResultRow& row) {
       return std::string(name_of(row.entry.problem.result())) + " result";
     }},
    {"target", [](const ResultRow& row) { return row.target; }},
    {"backend", [](const ResultRow& row) { return row.backend; }},
    {"threads",
     [](const ResultRow& row) { return row.threads ? counted(*row.threads, "thread") : ""; }},
    {"cache", [](const ResultRow& row) { return row.cache; }},
};

std::string name_without(const ResultRow& row, const std::vector<std::string>& columns) {
  if (std::ranges::none_of(columns, find_setting) || !row.dynamic_name.empty()) return row.name();
  std::string name = "gemm";
  for (const Field& field : problem_fields()) {
    if (!covers_column(columns, field.key)) name += field.suffix(row.entry.problem);
  }
  return name;
}

}  // namespace

std::span<const Mode> identity_modes() { return kModes; }

std::string identity_of(const ResultRow& row, const std::vector<std::string>& without) {
  std::string text = name_without(row, without);
  // iree-kernel-benchmark gives TN and TT one name.
  if (!row.dynamic_name.empty()) text.append(" ").append(row.entry.problem.layout());
  text += " (";
  const size_t start = text.size();
  for (const Mode& mode : kModes) {
    if (covers_column(without, mode.column)) continue;
    const std::string value = mode.value(row);
    if (!value.empty()) text.append(text.size() > start ? ", " : "").append(value);
  }
  return text += ')';
}

bool covers_column(const std::vector<std::string>& columns, std::string_view column) {
  // weights_in is in the name only with weights, and so leaves it with them.
  return std::ranges::count(columns, column) > 0 ||
         (column == "weights_in" && covers_column(columns, "weights"));
}

std::string setting_label(const ResultRow& row, const Field& setting) {
  constexpr size_t kLongest = 40;
  if (setting.suffix(row.entry.problem).empty()) return kDefaultLabel;
  const std::string text = setting.text(row.entry.problem);
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

std::string cache_label(const ResultRow& row) {
  return find_cache(row.cache) == Cache::weights ? "cold weights" : row.cache;
}

std::vector<std::string> differing_columns(const ResultRow& one, const ResultRow& other) {
  std::vector<std::string> columns;
  for (const Field& field : problem_fields()) {
    if (field.suffix(one.entry.problem) != field.suffix(other.entry.problem)) {
      columns.emplace_back(field.key);
    }
  }
  for (const Mode& mode : kModes) {
    if (mode.value(one) != mode.value(other)) columns.emplace_back(mode.column);
  }
  return columns;
}

}  // namespace kb
