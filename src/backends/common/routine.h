#pragma once

#include <functional>
#include <string>

#include "backends/backend.h"

namespace kb {

// A library's way to compute one problem, with all but the memory bound.
struct Routine {
  GemmFacts facts;
  std::function<void(const Operands& operands, std::byte* scratch)> call;
  int64_t scratch_bytes = 0;
  // If it packs the constant weights, `call` expects them packed.
  std::function<void(const void* plain, void* packed)> pack;
  int64_t packed_bytes = 0;

  int64_t reserve_scratch(int64_t bytes);  // Returns their offset.
  void add_note(const std::string& text);
};

using MakeRoutine = std::function<Routine(const Problem&)>;

// Gives a routine for `problem` its memory. `library` is named if it leaves constant weights plain.
std::unique_ptr<Gemm> gemm_of(Routine routine, const Problem& problem, const std::string& library);

// These have `make` solve a nearby problem, and add the passes between the two, on `threads`.

// With a result of the accumulator's type.
Routine through_accumulators(const Problem& problem, int threads, const MakeRoutine& make);
// The transposed product, in which A and B change places.
Routine through_transpose(const Problem& problem, int threads, const MakeRoutine& make);

// Whether constant weights in A should go through the transposed product. It follows the key
// transpose=auto|yes|no.
class TransposeChoice {
 public:
  explicit TransposeChoice(const BackendSetup& setup);  // Throws Error for an unknown value.
  // `is_quicker` if the library gains by it at any N.
  bool favours(const Problem& problem, bool is_quicker = false) const;

 private:
  std::string choice_;
};

}  // namespace kb
