#include "backends/common/routine.h"

#include "backends/common/keys.h"
#include "backends/common/passes.h"
#include "backends/common/working_memory.h"
#include "support/rounding.h"

namespace kb {
namespace {

class RoutineGemm : public HostGemm {
 public:
  RoutineGemm(Routine routine, Input weights)
      : call_(std::move(routine.call)), scratch_(working_memory(routine.scratch_bytes)) {
    facts = routine.facts;
    if (routine.pack) packing_ = {weights, routine.packed_bytes, routine.pack};
  }

 private:
  void call(const Operands& operands) override { call_(operands, scratch_.data()); }

  decltype(Routine::call) call_;
  Buffer scratch_;
};

// Has the routine write to scratch memory, laid out as `theirs`, which `copy` brings to and from C.
void redirect_result(Routine& routine, const Problem& problem, const View& theirs,
                     decltype(convert_matrices)* copy, int threads) {
  const int64_t offset = routine.reserve_scratch(theirs.bytes());
  routine.call = [=, call = std::move(routine.call), ours = problem.c_view(),
                  reads_c = problem.beta != 0](const Operands& operands, std::byte* scratch) {
    std::byte* const c = scratch + offset;
    if (reads_c) copy(operands.c, ours, c, theirs, threads);
    call({operands.a, operands.b, c, operands.bias}, scratch);
    copy(c, theirs, operands.c, ours, threads);
  };
}

}  // namespace

int64_t Routine::reserve_scratch(int64_t bytes) {
  const int64_t offset = round_up(scratch_bytes, 64);
  scratch_bytes = offset + bytes;
  return offset;
}

void Routine::add_note(const std::string& text) {
  facts.note += facts.note.empty() ? text : "; " + text;
}

std::unique_ptr<Gemm> gemm_of(Routine routine, const Problem& problem, const std::string& library) {
  if (problem.has_constant_weights() && !routine.pack) {
    routine.add_note(library + " gets these weights unpacked");
  }
  return std::make_unique<RoutineGemm>(std::move(routine), problem.weights_in);
}

Routine through_accumulators(const Problem& problem, int threads, const MakeRoutine& make) {
  Problem wide = problem;
  wide.c = {problem.accumulator()};
  Routine routine = make(wide);
  redirect_result(routine, problem, wide.c_view(), convert_matrices, threads);
  routine.add_note(fmt::format("includes our pass from {} to {}{}", name_of(wide.result()),
                               name_of(problem.result()), problem.beta != 0 ? " and back" : ""));
  return routine;
}

Routine through_transpose(const Problem& problem, int threads, const MakeRoutine& make) {
  Problem swapped = problem;
  std::swap(swapped.m, swapped.n);
  std::swap(swapped.a, swapped.b);
  swapped.weights_in = problem.weights_in == Input::a ? Input::b : Input::a;
  // A dense vector is its own transpose, and libraries are quicker on one that is not marked.
  swapped.a.transposed = !problem.b.transposed && problem.b_view().leading_dimension() > 1;
  swapped.b.transposed = !problem.a.transposed;
  swapped.c.padding = 0;

  Routine routine = make(swapped);
  routine.call = [call = std::move(routine.call)](const Operands& operands, std::byte* scratch) {
    call({operands.b, operands.a, operands.c, operands.bias}, scratch);
  };
  const bool is_vector = problem.c_view().leading_dimension() == 1;
  if (!is_vector) {
    redirect_result(routine, problem, swapped.c_view().transpose(), transpose_matrices, threads);
  }
  routine.facts.kernel += "+transposed";
  if (!is_vector) routine.add_note("includes our pass that transposes C");
  return routine;
}

TransposeChoice::TransposeChoice(const BackendSetup& setup)
    : choice_(key_choice(setup, "transpose", {"auto", "yes", "no"})) {}

bool TransposeChoice::favours(const Problem& problem, bool is_quicker) const {
  // Libraries vectorise along N, and from here on that fills their tiles.
  constexpr int64_t kWideEnough = 64;
  // No library has an unsigned B.
  if (!problem.a.constant || problem.dtype() == Dtype::u8) return false;
  return choice_ == "auto" ? is_quicker || problem.n < kWideEnough : choice_ == "yes";
}

}  // namespace kb
