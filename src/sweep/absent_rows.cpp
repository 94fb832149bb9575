#include "sweep/absent_rows.h"

#include <algorithm>
#include <unordered_map>

#include "records/identity.h"
#include "support/text.h"
#include "sweep/new_defaults.h"

namespace kb {
namespace {

using RowsByIdentity = std::unordered_map<std::string, const ResultRow*>;
using RowsBySuite = std::map<std::string, std::vector<const ResultRow*>>;

// The absent rows that no earlier replacement accounts for.
RowsBySuite unexplained_rows(const Baseline& baseline, const RowsByIdentity& measured,
                             RunRecord& record) {
  // A suite that has overridden a new default is back at its old rows, and misses no successor.
  std::set<std::pair<std::string, std::string>> undone;
  for (const ResultRow& row : baseline.rows()) {
    const Baseline::Origin& origin = baseline.origin_of(row);
    if (!origin.replacement || !measured.contains(identity_of(row))) continue;
    for (const std::string& successor : origin.replacement->successors) {
      undone.emplace(origin.file, successor);
    }
  }
  RowsBySuite rows;
  for (const ResultRow& row : baseline.rows()) {
    const std::string identity = identity_of(row);
    const Baseline::Origin& origin = baseline.origin_of(row);
    if (measured.contains(identity) || undone.contains({origin.file, identity})) continue;
    if (origin.replacement) {
      record.replaced[identity] = *origin.replacement;
    } else {
      rows[origin.file].push_back(&row);
    }
  }
  return rows;
}

std::string remark_on(const Successor& failed, const ResultRow& old) {
  return fmt::format(
      ". A new default put it in the place of {}, which was ok; to keep that row, set {} in the "
      "sweep file",
      identity_of(old), join(failed.keys, ", "));
}

// The rows of one suite that a new default has replaced in this run.
struct ReplacedRows {
  int64_t count = 0;
  std::set<std::string> keys;
  std::string example;

  void add(const ResultRow& old, const std::vector<Successor>& successors) {
    std::vector<std::string> identities;
    for (const Successor& successor : successors) {
      identities.push_back(successor.identity);
      keys.insert(successor.keys.begin(), successor.keys.end());
    }
    if (count++ == 0) example = identity_of(old) + " is now " + join(identities, " and ");
  }

  Finding note(const std::string& suite) const {
    return {Finding::Kind::note,
            fmt::format("{0}: a new default for {1} has changed {2}, so this run is the new "
                        "baseline there: {3}{4}. To keep the old rows, set {1} in the sweep file",
                        suite, join({keys.begin(), keys.end()}, ", "), counted(count, "row"),
                        example, count > 1 ? ", and so on" : "")};
  }
};

}  // namespace

std::set<std::string> report_absent_rows(const std::vector<MeasuredPart>& parts,
                                         const Baseline& baseline, const std::string& run,
                                         RunRecord& record, FailureLog& failures,
                                         std::vector<Finding>& findings) {
  RowsByIdentity measured;
  for (const MeasuredPart& part : parts) {
    for (const ResultRow& row : part.rows) measured.emplace(identity_of(row), &row);
  }
  std::set<std::string> replacing;
  for (const auto& [suite, rows] : unexplained_rows(baseline, measured, record)) {
    const auto part =
        std::ranges::find(parts, suite, [](const MeasuredPart& one) { return one.part->name; });
    const bool is_listed = part != parts.end();
    if (is_listed && part->could_not_run) continue;  // Its error says it once for all rows.
    auto successors = is_listed ? find_successors(baseline, *part->part, record.inputs[suite])
                                : std::map<const ResultRow*, std::vector<Successor>>();
    ReplacedRows replaced;
    for (const ResultRow* const old : rows) {
      std::vector<Successor>& in_its_place = successors[old];
      std::erase_if(in_its_place,
                    [&](const Successor& one) { return !measured.contains(one.identity); });
      const auto is_ok = [&](const Successor& one) {
        return measured[one.identity]->status == Status::ok;
      };
      if (in_its_place.empty()) {
        failures.add(Finding::Kind::missing, *old,
                     is_listed && part->ran_out_of_time ? "out of time"
                                                        : "the sweep file no longer selects it");
      } else if (std::ranges::none_of(in_its_place, is_ok)) {
        for (const Successor& one : in_its_place) {
          failures.add_failed(*measured[one.identity], remark_on(one, *old));
        }
      } else {
        replaced.add(*old, in_its_place);
        Replacement& replacement = record.replaced[identity_of(*old)] = {run};
        for (const Successor& one : in_its_place) replacement.successors.push_back(one.identity);
        replacing.insert(replacement.successors.begin(), replacement.successors.end());
      }
    }
    if (replaced.count > 0) findings.push_back(replaced.note(suite));
  }
  return replacing;
}

}  // namespace kb
