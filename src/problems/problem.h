#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/view.h"
#include "problems/epilogue.h"
#include "problems/features.h"

namespace kb {

inline constexpr int64_t kMaxSize = INT32_MAX;  // Of m, n, k, the batch and leading dimensions.
inline constexpr double kMaxBytes = 0x1p60;     // Of the three matrices together.
inline constexpr int64_t kMaxGroups = 4096;

enum class Input { a, b };

struct Operand {
  Format format;
  bool transposed = false;  // A is stored as k x m, B as n x k. C never is.
  int64_t padding = 0;      // By which the leading dimension exceeds a stored row.
  bool broadcast = false;   // The whole batch shares one matrix.
  bool constant = false;    // It is handed over before timing, and a backend may repack it then.

  bool operator==(const Operand&) const = default;
};

// `batch` row-major products C[m,n] = alpha op(A) op(B) + beta C, each followed by the epilogue.
struct Problem {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  int64_t batch = 1;
  std::vector<int64_t> groups;  // If any: runs of rows that add up to m, each with a B of its own.
  Operand a;
  Operand b;
  Operand c;
  Input weights_in = Input::b;  // Only the weights can be constant.
  double alpha = 1;
  double beta = 0;
  Epilogue epilogue;

  // That of --dtype, which u8 gives to A alone.
  Dtype dtype() const { return a.format.type; }
  Dtype result() const { return c.format.type; }
  Dtype accumulator() const { return accumulator_of(dtype()); }
  bool has_raw_accumulators() const { return c.format != b.format; }
  void set_dtype(Dtype dtype, bool raw_accumulators = false);
  Problem in_dtype(Dtype dtype, bool raw_accumulators = false) const;

  Operand& input(Input which) { return which == Input::a ? a : b; }
  const Operand& input(Input which) const { return which == Input::a ? a : b; }
  bool has_constant_weights() const { return input(weights_in).constant; }

  // B has a matrix for each group, the empty ones too. A and C have one for all groups.
  View a_view() const { return view_of(a, m, k, batch); }
  View b_view() const { return view_of(b, k, n, groups.empty() ? batch : std::ssize(groups)); }
  View c_view() const { return view_of(c, m, n, batch); }
  View view(Input which) const { return which == Input::a ? a_view() : b_view(); }

  // Throws Error for sizes outside the limits, and for settings that do not go together.
  void validate() const;
  void validate_apart_from_types() const;
  std::string dtype_conflict() const;  // Why its settings do not suit its types; or empty.

  std::string name() const;
  std::string layout() const { return {a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N'}; }
  Features features() const;
  double parameter_of(const EpilogueStep& step) const;

  // What one call has to read and write, which leaves out padding and the B of an empty group.
  int64_t bytes_read(Input which) const;
  int64_t bytes() const;
  double operations() const { return 2.0 * batch * m * n * k; }
  double arithmetic_intensity() const { return operations() / bytes(); }

  bool operator==(const Problem&) const = default;

 private:
  static View view_of(const Operand& x, int64_t rows, int64_t columns, int64_t matrices) {
    return {x.format, rows, columns, x.transposed, x.padding, x.broadcast ? 1 : matrices};
  }
};

// Whether two problems have one name and result type, and so one row in a result. Unlike ==, it
// ignores weights_in where the weights are not constant.
struct SameRow {
  bool operator()(const Problem& one, const Problem& other) const;
};

// Suits both == and SameRow.
struct ProblemHash {
  size_t operator()(const Problem& problem) const;
};

// A selected problem, and where it came from.
struct Entry {
  Problem problem;
  std::string tag;
  int64_t count = 1;   // Calls in an imported workload.
  int64_t layers = 1;  // Distinct weights among those calls.
};

}  // namespace kb
