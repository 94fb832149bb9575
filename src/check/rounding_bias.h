#pragma once

#include <array>
#include <cstdint>

#include "check/output.h"

namespace kb {

// Each element may be off by one ulp, so a result that is truncated to 8 or 16 bits shows only in
// the mean error: half an ulp, where rounding has none. The last row and the last column, which
// kernels often store with other code, are judged apart.
class RoundingBias {
 public:
  explicit RoundingBias(const Problem& problem) : problem_(problem) {}

  // Takes in a right output, of values not seen before. Throws WrongResult.
  void check(const Output& output);
  bool needs_more_values() const;

 private:
  struct Tally {
    const char* place;
    int64_t count = 0;
    double ulps = 0;  // The total error, away from zero.
    bool all_nearest = true;
  };

  bool result_is_rounded() const {
    return problem_.result() != problem_.accumulator() && !is_integer(problem_.result());
  }
  void add(Tally& tally, const Output& output, int64_t first_row, int64_t first_column) const;

  Problem problem_;
  std::array<Tally, 3> tallies_{{{""}, {" in the last row"}, {" in the last column"}}};
};

}  // namespace kb
