#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "problems/dtype.h"
#include "problems/epilogue.h"

namespace kb {

inline constexpr int64_t kMaxSize = INT32_MAX;  // Of each of m, n, k and batch.
inline constexpr double kMaxBytes = 0x1p60;     // Of the three matrices together.

// `batch` row-major products C[m,n] = op(A) op(B), stored one after another without padding.
struct Problem {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  Dtype dtype = Dtype::f32;
  Dtype result = Dtype::f32;  // `dtype` or its accumulator
  bool trans_a = false;       // A is stored as k x m
  bool trans_b = false;       // B is stored as n x k
  int64_t batch = 1;
  Epilogue epilogue;

  // Throws Error for sizes outside the limits, or an epilogue that does not suit the types.
  void validate() const;
  std::string epilogue_conflict() const;  // Why it does not suit them; empty if it does.

  std::string name() const;
  std::string layout() const { return {trans_a ? 'T' : 'N', trans_b ? 'T' : 'N'}; }
  double parameter_of(const EpilogueStep& step) const;

  int64_t a_bytes() const { return batch * m * k * size_of(dtype); }
  int64_t b_bytes() const { return batch * k * n * size_of(dtype); }
  int64_t c_bytes() const { return batch * m * n * size_of(result); }
  int64_t bytes() const { return a_bytes() + b_bytes() + c_bytes(); }
  double operations() const { return 2.0 * batch * m * n * k; }
  double arithmetic_intensity() const { return operations() / bytes(); }

  bool operator==(const Problem&) const = default;
};

struct ProblemHash {
  size_t operator()(const Problem& problem) const;
};

// A selected problem, and where it came from.
struct Entry {
  Problem problem;
  std::string tag;
  int64_t count = 1;  // Calls in an imported workload.
};

}  // namespace kb
