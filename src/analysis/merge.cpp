#include "analysis/merge.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "records/result_csv.h"
#include "support/error.h"
#include "support/text.h"

namespace kb {
namespace {

// The numbers from `first` to `last` that `present` lacks, as "2, 5 to 7"; empty if there are none.
std::string gaps_in(std::set<int64_t> present, int64_t first, int64_t last) {
  constexpr size_t kMostShown = 10;
  present.insert(last + 1);
  std::vector<std::string> gaps;
  for (const int64_t number : present) {
    if (number == first + 1) gaps.push_back(std::to_string(first));
    if (number > first + 1) gaps.push_back(fmt::format("{} to {}", first, number - 1));
    if (gaps.size() == kMostShown) return join(gaps, ", ") + ", ...";
    if (number > last) break;
    first = std::max(first, number + 1);
  }
  return join(gaps, ", ");
}

// Speed limits belong to one machine, so they stay only if one machine ran every shard.
void absorb(Provenance& whole, const Provenance& part, const Path& file) {
  whole.started = std::min(whole.started, part.started);
  whole.finished = std::max(whole.finished, part.finished);
  if (part.machine.fingerprint != whole.machine.fingerprint) whole.peaks.reset();
  whole.hosts[part.machine.fingerprint] = part.machine.cpu_name + ", " + part.machine.system;
  for (const std::string& disturbance : part.disturbances) {
    whole.disturbances.push_back(fmt::format("{}: {}", file.filename().string(), disturbance));
  }
}

void merge_provenance(std::span<const ResultFile> shards, Merged& merged) {
  const ResultFile* first = nullptr;
  std::set<int64_t> parts;
  std::set<std::string> differences;
  bool all_have_provenance = true;
  for (const ResultFile& shard : shards) {
    all_have_provenance = all_have_provenance && shard.provenance;
    if (!shard.provenance) continue;
    Provenance part = *shard.provenance;
    if (!merged.provenance) {
      first = &shard;
      merged.provenance.emplace(part).disturbances.clear();
    }
    Provenance& whole = *merged.provenance;
    // Nodes of different sizes use different numbers by default, and each row records its own.
    if (part.settings.contains("threads") &&
        part.settings["threads"] != whole.settings["threads"]) {
      part.settings["threads"] = whole.settings["threads"];
      whole.peaks.reset();
      differences.insert("The number of threads");
    }
    if (const std::string conflict = conflict_between(whole, part); !conflict.empty()) {
      throw Error("{} and {} are not shards of one run: they differ in {}", first->path.string(),
                  shard.path.string(), conflict);
    }
    for (auto [label, facts] : part.backends) {
      if (facts["code_hash"] != whole.backends[label]["code_hash"]) {
        differences.insert("The code of " + label);
      }
    }
    parts.insert(part.shard.part);
    absorb(whole, part, shard.path);
  }
  for (const std::string& difference : differences) {
    merged.notices.push_back(difference + " differs between the shards.");
  }
  if (!merged.provenance) {
    merged.notices.emplace_back(
        "No shard has its .json file beside it, so rows missing from the end cannot be noticed.");
  } else if (const int64_t count = merged.provenance->shard.parts; all_have_provenance) {
    const std::string gaps = gaps_in(parts, 1, count);
    if (!gaps.empty()) throw Error("of {}, these are missing: {}", counted(count, "shard"), gaps);
  }
}

std::vector<ResultRow> distinct_rows(std::span<const ResultFile> shards) {
  std::vector<ResultRow> rows;
  std::unordered_map<std::string, std::pair<size_t, const Path*>> seen;
  for (const ResultFile& shard : shards) {
    for (const ResultRow& row : shard.rows) {
      const auto [earlier, is_new] = seen.try_emplace(identity_of(row), rows.size(), &shard.path);
      const auto [place, path] = earlier->second;
      if (is_new) {
        rows.push_back(row);
      } else if (result_line(rows[place]) != result_line(row)) {
        throw Error("{} and {} hold conflicting rows for {}", path->string(), shard.path.string(),
                    earlier->first);
      }
    }
  }
  return rows;
}

}  // namespace

Merged merge_shards(std::span<const ResultFile> shards) {
  Merged merged;
  merge_provenance(shards, merged);
  merged.rows = distinct_rows(shards);
  if (merged.rows.empty()) throw Error("the files hold no rows");
  std::ranges::stable_sort(merged.rows, {}, &ResultRow::index);

  std::set<int64_t> indices;
  for (const ResultRow& row : merged.rows) {
    if (indices.insert(row.index).second) continue;
    throw Error("the files are not shards of one run: both {} and {} have the index {}",
                identity_of((&row)[-1]), identity_of(row), row.index);
  }
  int64_t expected = merged.rows.back().index + 1;
  if (merged.provenance) {
    Shard& shard = merged.provenance->shard;
    shard.part = shard.parts = 1;
    expected = std::max(expected, shard.total_problems * std::ssize(merged.provenance->backends));
  }
  if (const std::string gaps = gaps_in(indices, 0, expected - 1); !gaps.empty()) {
    throw Error("of {}, those with these indices are missing: {}", counted(expected, "row"), gaps);
  }
  return merged;
}

}  // namespace kb
