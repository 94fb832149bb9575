#include "records/identity.h"

#include <algorithm>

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

}  // namespace

std::span<const Mode> identity_modes() { return kModes; }

std::string identity_of(const ResultRow& row, const std::vector<std::string>& without) {
  std::string text = row.name();
  // iree-kernel-benchmark gives TN and TT one name.
  if (!row.dynamic_name.empty()) text.append(" ").append(row.entry.problem.layout());
  text += " (";
  const size_t start = text.size();
  for (const Mode& mode : kModes) {
    if (std::ranges::count(without, mode.column) > 0) continue;
    const std::string value = mode.value(row);
    if (!value.empty()) text.append(text.size() > start ? ", " : "").append(value);
  }
  return text += ')';
}

}  // namespace kb
