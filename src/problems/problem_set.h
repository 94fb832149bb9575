#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "problems/problem.h"
#include "support/error.h"
#include "support/files.h"

namespace kb {

inline constexpr size_t kMaxProblems = 1'000'000;            // In one file, and in one selection.
inline constexpr size_t kMaxGroupsInAll = 10'000'000;        // Likewise.
inline constexpr int64_t kMaxCount = 1'000'000'000'000'000;  // Calls of one problem.

// Sizes past the limits. Among a workload's calls, that costs only the one call.
struct TooLarge : Error {
  using Error::Error;
};

// A problem as a set or a file gives it, before the selection options have had their say.
struct Listed {
  Entry entry;
  bool has_dtype = false;    // If not, the problem stands for one in each selected dtype.
  bool raw = false;          // The result has the accumulator's type.
  bool is_calls = false;     // Its count adds to that of an equal problem.
  bool is_imported = false;  // From any format but a set.

  Problem in_dtype(Dtype dtype) const { return entry.problem.in_dtype(dtype, raw); }
  // Without a dtype, its settings need suit only some.
  void validate() const {
    has_dtype ? entry.problem.validate() : entry.problem.validate_apart_from_types();
  }
};

struct ProblemSet {
  std::vector<Listed> problems;
  std::string description;
  std::vector<std::string> notices;
  bool is_workload = false;
  double weight_bytes = 0;  // Of the workloads in its files.
  std::vector<Path> files;  // That were read for it.
};

// Bounds the memory of a list of problems as it grows.
class ProblemLimit {
 public:
  void count(const Problem& problem) {
    if (++problems_ > kMaxProblems) throw Error("more than the limit of {} problems", kMaxProblems);
    if ((groups_ += problem.groups.size()) > kMaxGroupsInAll) {
      throw Error("more than the limit of {} groups in all problems", kMaxGroupsInAll);
    }
  }

 private:
  size_t problems_ = 0;
  size_t groups_ = 0;
};

inline int64_t checked_count(double count) {
  if (count >= 1 && count <= kMaxCount) return static_cast<int64_t>(count);
  throw Error("a count of {}, but it must be from 1 to {}", count, kMaxCount);
}

// Of a problem that is met again: calls add up, while rows of results only repeat.
inline void merge_counts(Entry& entry, int64_t count, int64_t layers, bool are_calls) {
  const auto merged = [&](int64_t one, int64_t other) {
    return are_calls ? checked_count(static_cast<double>(one + other)) : std::max(one, other);
  };
  entry.count = merged(entry.count, count);
  entry.layers = merged(entry.layers, layers);
}

}  // namespace kb
