#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "problems/import/import.h"

namespace kb {

// Ways in which the problem that we measure differs from the call in the file.
enum class Approximation {
  alpha,
  beta,
  strides,
  broadcast,
  packed,
  unsigned_operand,
  result_type,
  compute_type,
  bias,
  post_ops,
  scales,
  zero_points,
  count_
};

// One GEMM as a file records it.
struct Call {
  Problem problem;  // Its types follow from the three names below, or stay open without them.
  std::string_view a_type;
  std::string_view b_type;
  std::string_view c_type;
  std::string_view tag;  // The file's stem if empty.
  int64_t count = 1;
  uint32_t approximations = 0;

  void approximate(Approximation way, bool applies = true) {
    approximations |= static_cast<uint32_t>(applies) << static_cast<int>(way);
  }
  // A column-major C = op(A) op(B) is, byte for byte, the row-major C' = op(B)' op(A)'.
  void swap_operands() {
    std::swap(problem.m, problem.n);
    std::swap(problem.a.transposed, problem.b.transposed);
    if (!b_type.empty()) std::swap(a_type, b_type);  // Else both have that of A.
  }
  // A result stored transposed is the plain result of the transposed product.
  void transpose_result() {
    swap_operands();
    problem.a.transposed = !problem.a.transposed;
    problem.b.transposed = !problem.b.transposed;
  }
};

// Collects a file's calls in memory that grows with the distinct problems only, and keeps
// account of everything that is skipped or changed.
class Workload {
 public:
  Workload(const Path& file, const ImportOptions& import_options);

  void add(Call call);  // Throws Error for a bad problem, and TooLarge.
  void skip(std::string_view reason, int64_t count = 1);
  void skip_unreadable() { skip("cut short, garbled or without sizes"); }
  // Runs `read`, which adds `count` calls; if they are too large, they are skipped.
  void skip_if_too_large(int64_t count, const auto& read) {
    try {
      read();
    } catch (const TooLarge&) {
      skip("too large, with a size of 2^31 or more, or over the limit of 1 EiB", count);
    }
  }
  void skip_other_operation(std::string_view name, int64_t count = 1);
  void remark(std::string_view text);  // Told once, however often it is made.

  std::string place() const;  // "FILE, line N"
  // Throws Error if nothing was taken.
  ProblemSet finish(std::string_view format_name) &&;

  const ImportOptions options;
  std::string file_name;  // Of the file in hand: benchdnn files nest.
  int64_t line = 0;
  std::vector<Path> nested_files;
  bool repeats_are_calls = true;  // Not so in a result file, which has a row for each backend.

 private:
  struct Tally {
    double calls = 0;
    std::string first_place;
  };
  using Tallies = std::map<std::string, Tally, std::less<>>;
  struct Key {
    Problem problem;
    std::string tag;
    bool has_dtype;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  bool resolve_types(Call& call, Listed& listed);
  void count_in(Tallies& tallies, std::string_view name, int64_t count) const;

  std::string default_tag_;
  std::vector<Listed> problems_;
  std::unordered_map<Key, size_t, KeyHash> positions_;
  Tallies skipped_;
  Tallies other_operations_;
  std::vector<std::string> remarks_;
  std::array<double, static_cast<size_t>(Approximation::count_)> approximated_{};
};

}  // namespace kb
