#pragma once

#include "backends/common/routine.h"

namespace kb {

// One member of a batch, or one group of `rows` rows, where it lies among the others.
Problem one_product_of(Problem problem, int64_t rows);

// A batch that shares its B is one taller product, if the rows of A follow each other.
Problem with_batch_folded(Problem problem);

// For a library without a call for a whole batch or for groups. It follows the key
// loop=auto|serial|parallel.
class ProductLoop {
 public:
  explicit ProductLoop(const BackendSetup& setup);  // Throws Error for an unknown value.

  bool is_forced() const { return choice_ != "auto"; }  // Even where the library has such a call.
  // How many of our threads should share out the products. With 1, the library uses its own.
  int team_for(const Problem& problem) const;
  // Calls `make` for each thread and each distinct count of rows. Either all or none must pack.
  static Routine over(const Problem& problem, int team, const MakeRoutine& make);

 private:
  std::string choice_;
  int threads_;
};

}  // namespace kb
