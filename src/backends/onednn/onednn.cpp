#include "backends/onednn/onednn.h"

#include <algorithm>

#include "backends/common/product_loop.h"
#include "backends/onednn/matmul.h"

namespace kb {
namespace {

class OnednnBackend : public Backend {
 public:
  explicit OnednnBackend(const BackendSetup& setup)
      : library_(setup.key("lib")), threads_(setup.threads), loop_(setup), transpose_(setup) {
    library_.set_threads(threads_);
  }

  BackendFacts describe() override {
    BackendFacts facts = library_.describe();
    facts.features = operand_features();
    return facts;
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    return gemm_of(routine_for(with_batch_folded(problem)), problem, "oneDNN");
  }

 private:
  Routine routine_for(const Problem& problem) const {
    const int team =
        !problem.groups.empty() && library_.shares_openmp() ? loop_.team_for(problem) : 1;
    const int threads = threads_ / team;
    library_.set_threads(threads);
    const MakeRoutine make = [&](const Problem& p) { return without_groups(p, threads); };
    if (!problem.groups.empty()) return ProductLoop::over(problem, team, make);
    return transposes(problem) ? through_transpose(problem, threads, make) : make(problem);
  }

  Routine without_groups(const Problem& p, int threads) const {
    const MakeRoutine matmul = [this](const Problem& q) { return onednn_matmul(library_, q); };
    // Its own i8 result saturates, which suits requantize only.
    const bool wraps =
        p.result() == Dtype::i8 &&
        (p.epilogue.empty() || p.epilogue.back().kind != EpilogueStep::Kind::requantize);
    return wraps ? through_accumulators(p, threads, matmul) : matmul(p);
  }

  // It packs only B. A bias runs along the columns, and only B is kept small without VNNI.
  bool transposes(const Problem& p) const {
    return transpose_.favours(p) && (p.dtype() != Dtype::i8 || library_.has_exact_int8()) &&
           std::ranges::count(p.epilogue, EpilogueStep::Kind::bias, &EpilogueStep::kind) == 0;
  }

  OnednnLibrary library_;
  int threads_;
  ProductLoop loop_;
  TransposeChoice transpose_;
};

}  // namespace

std::unique_ptr<Backend> make_onednn(const BackendSetup& setup) {
  return std::make_unique<OnednnBackend>(setup);
}

}  // namespace kb
