#include "backends/cblas/cblas.h"

#include <omp.h>

#include "backends/cblas/routines.h"
#include "backends/common/keys.h"
#include "backends/common/narrow.h"
#include "backends/common/working_memory.h"
#include "support/text.h"

namespace kb {
namespace {

// Whole products per thread beat threads within each product, unless some would stand idle.
bool spreads_well(int64_t batch, int threads) {
  return threads > 1 && (batch % threads == 0 || batch >= 8 * threads);
}

class CblasGemm : public HostGemm {
 public:
  CblasGemm(const BlasLibrary& library, const Problem& problem, BlasRoutine routine, int threads)
      : problem_(problem),
        routine_(std::move(routine)),
        products_(routine_.whole_batch ? 1 : problem.batch),
        team_(library.has_thread_control() && spreads_well(products_, threads) ? threads : 1),
        pass_threads_(team_ == 1 && library.shares_openmp() ? threads : 1) {
    library.set_threads(threads / team_);
    if (team_ > 1) {
#pragma omp parallel num_threads(team_)
#pragma omp critical
      library.set_threads(1);
    }

    std::vector<std::string> notes;
    const bool narrows = routine_.result != problem.result();
    for (int thread = 0; thread < team_; ++thread) {
      shifted_.push_back(working_memory(routine_.unsigned_a ? problem.m * problem.k : 0));
      sums_.push_back(
          working_memory(narrows ? problem.m * problem.n * size_of(routine_.result) : 0));
    }
    if (routine_.unsigned_a) notes.emplace_back("includes our pass over A from i8 to u8");
    if (narrows) notes.push_back(narrowing_note(problem.result()));
    if (team_ > 1) notes.emplace_back("our threads share out the batch");
    if (library.kernels() == "generic") {
      notes.push_back(library.name() + " has no kernels for this CPU");
    }
    facts.note = join(notes, "; ");
    facts.kernel = routine_.symbol + (library.kernels().empty() ? "" : ":" + library.kernels());
    facts.narrow_b = routine_.narrow_b;
  }

 private:
  void call(const Operands& operands) override {
    if (team_ == 1) {
      for (int64_t index = 0; index < products_; ++index) multiply(operands, index, 0);
      return;
    }
#pragma omp parallel for num_threads(team_) schedule(static)
    for (int64_t index = 0; index < products_; ++index) {
      multiply(operands, index, omp_get_thread_num());
    }
  }

  void multiply(const Operands& operands, int64_t index, int thread) const {
    const Problem& p = problem_;
    const auto* a =
        static_cast<const std::byte*>(operands.a) + index * p.m * p.k * size_of(p.dtype());
    const auto* b =
        static_cast<const std::byte*>(operands.b) + index * p.k * p.n * size_of(p.dtype());
    auto* const c = static_cast<std::byte*>(operands.c) + index * p.m * p.n * size_of(p.result());
    if (routine_.unsigned_a) {
      shift_to_unsigned(a, shifted_[thread].data(), p.m * p.k, pass_threads_);
      a = shifted_[thread].data();
    }
    std::byte* const sums = sums_[thread].data();
    routine_.call(a, b, sums != nullptr ? sums : c);
    if (sums != nullptr) narrow(sums, c, p.result(), p.m * p.n, pass_threads_);
  }

  Problem problem_;
  BlasRoutine routine_;
  int64_t products_;  // Calls of the routine for the whole batch,
  int team_;          // and our threads that make them.
  int pass_threads_;
  std::vector<Buffer> shifted_, sums_;  // One for each of the team.
};

class CblasBackend : public Backend {
 public:
  explicit CblasBackend(const BackendSetup& setup)
      : library_(setup.key("lib")),
        threads_(setup.threads),
        gemm_only_(key_choice(setup, "routine", {"best", "gemm"}) == "gemm") {}

  BackendFacts describe() override {
    library_.set_threads(threads_);
    if (library_.name().starts_with(
            "MKL")) {  // Its first call loads its kernels, from other files.
      float values[3] = {};
      choose_routine(library_, Problem(), /*gemm_only=*/true)
          .call(&values[0], &values[1], &values[2]);
    }
    return library_.describe();
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    return std::make_unique<CblasGemm>(library_, problem,
                                       choose_routine(library_, problem, gemm_only_), threads_);
  }

 private:
  BlasLibrary library_;
  int threads_;
  bool gemm_only_;
};

}  // namespace

std::unique_ptr<Backend> make_cblas(const BackendSetup& setup) {
  return std::make_unique<CblasBackend>(setup);
}

}  // namespace kb
