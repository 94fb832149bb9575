#include "problems/subset.h"

#include <algorithm>
#include <map>
#include <set>

namespace kb {
namespace {

// Microseconds to measure a problem on a nominal small machine. Shards made by different builds
// must fit together, so the rates are fixed and the sum is in integers.
int64_t nominal_cost(const Problem& problem) {
  constexpr int64_t kPerProblem = 500'000;
  constexpr int64_t kCalls = 4;
  constexpr int64_t kBytesFilledAndChecked = 2'000;
  constexpr int64_t kLongest = int64_t{1} << 40;
  const Dtype dtype = problem.dtype();
  const int64_t lane_bytes = dtype == Dtype::f16 ? 4 : is_fp8(dtype) ? 2 : size_of(dtype);
  const int64_t stored =
      problem.a_view().bytes() + problem.b_view().bytes() + problem.c_view().bytes();
  const double call = problem.operations() / (800'000.0 / lane_bytes);
  return kPerProblem + kCalls * static_cast<int64_t>(std::min<double>(call, kLongest)) +
         std::min(stored / kBytesFilledAndChecked, kLongest);
}

}  // namespace

std::vector<int64_t> spread_over_tags(std::span<const Entry> entries, int64_t limit) {
  std::map<std::string_view, size_t> tag_numbers;
  std::vector<std::vector<int64_t>> by_tag;
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto [number, is_new] = tag_numbers.emplace(entries[i].tag, by_tag.size());
    if (is_new) by_tag.emplace_back();
    by_tag[number->second].push_back(static_cast<int64_t>(i));
  }

  // Places are dealt in rounds, to each tag that still has problems.
  std::vector<std::pair<size_t, size_t>> deals;
  for (size_t tag = 0; tag < by_tag.size(); ++tag) {
    for (size_t round = 0; round < by_tag[tag].size(); ++round) deals.emplace_back(round, tag);
  }
  std::ranges::sort(deals);
  deals.resize(std::min<size_t>(deals.size(), limit));
  std::vector<size_t> quotas(by_tag.size());
  for (const auto& [round, tag] : deals) ++quotas[tag];

  // One from each equal stretch of a tag. The place within it moves on by the golden ratio, so
  // that the picks do not fall on the same shape in every dtype, or the same dtype in every tag.
  std::vector<int64_t> chosen;
  uint32_t phase = 0;
  for (size_t tag = 0; tag < by_tag.size(); ++tag) {
    for (size_t i = 0; i < quotas[tag]; ++i, phase += 0x9E3779B9) {
      const uint64_t first = i * by_tag[tag].size() / quotas[tag];
      const uint64_t end = (i + 1) * by_tag[tag].size() / quotas[tag];
      chosen.push_back(by_tag[tag][first + ((end - first) * phase >> 32)]);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<int64_t> balanced_part(std::span<const Entry> entries, int64_t part, int64_t parts) {
  using Load = std::pair<int64_t, int64_t>;  // A cost, and what has it.
  std::vector<Load> dearest_first;
  std::set<Load> loads;
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    dearest_first.emplace_back(-nominal_cost(entries[i].problem), i);
    if (i < parts) loads.emplace(0, i + 1);
  }
  std::ranges::sort(dearest_first);

  std::vector<int64_t> chosen;
  for (const auto& [negative_cost, position] : dearest_first) {
    auto lightest = loads.extract(loads.begin());
    if (lightest.value().second == part) chosen.push_back(position);
    lightest.value().first -= negative_cost;
    loads.insert(std::move(lightest));
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace kb
