#include "backends/cblas/cblas.h"

#include <mutex>

#include "backends/cblas/aocl.h"
#include "backends/cblas/mkl.h"
#include "backends/common/keys.h"
#include "backends/common/product_loop.h"
#include "machine/machine.h"
#include "runtime/team.h"

namespace kb {
namespace {

class CblasBackend : public Backend {
 public:
  explicit CblasBackend(const BackendSetup& setup)
      : library_(setup.key("lib")),
        threads_(setup.threads),
        cache_(setup.cache),
        routine_(key_choice(setup, "routine", {"best", "gemm", "lpgemm"})),
        loop_(setup),
        transpose_(setup) {}

  BackendFacts describe() override {
    library_.set_threads(threads_);
    if (library_.is_mkl()) {  // Its first call loads its kernels, from other files.
      float values[3] = {};
      find_gemm(library_, Problem()).value().call({&values[0], &values[1], &values[2]}, nullptr);
    }
    BackendFacts facts = library_.describe();
    if (library_.is_mkl()) facts.details["kernels"] = mkl_kernels(facts.libraries);
    facts.features = operand_features();
    return facts;
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    if (!problem.epilogue.empty()) throw Unsupported("CBLAS has no epilogues");
    Problem p = with_batch_folded(problem);
    if (p.has_constant_weights()) p.input(p.weights_in).constant = packs(p);
    Routine routine = for_all_products(p);
    if (!library_.kernels().empty()) routine.facts.kernel += ":" + library_.kernels();
    if (library_.kernels() == "generic") {
      routine.add_note(library_.name() + " has no kernels for this CPU");
    }
    return gemm_of(std::move(routine), problem, library_.name());
  }

 private:
  bool transposes(const Problem& p) const {
    if (has_lpgemm(library_, p.dtype())) return transpose_.favours(p, p.dtype() == Dtype::f32);
    return transpose_.favours(p) && (p.dtype() != Dtype::i8 || !mkl_int8_saturates(library_));
  }

  bool packs(const Problem& p) const {
    if (routine_ == "gemm") return false;
    if (has_lpgemm(library_, p.dtype())) return p.b.constant || transposes(p);
    // AOCL has MKL's pack routines for f64 too, but they are slower than its plain call.
    if (!library_.is_mkl()) return false;
    // MKL adds up to 10 MB to a packed matrix, which is too much for thousands of small ones.
    constexpr double kMostAdded = 0x1p32;
    const View weights = p.view(p.weights_in);
    const double plain = weights.format.bytes_of(weights.rows * weights.columns);
    const double packed = mkl_packed_bytes(library_, p);
    const double cold_bytes = cache_ == Cache::hot ? 0 : 4.0 * this_machine().last_level_bytes;
    const double matrices = std::max<double>(weights.matrices, cold_bytes / plain);
    return packed > 0 && matrices * (packed - plain) <= kMostAdded;
  }

  Routine for_all_products(const Problem& p) const {
    library_.set_threads(threads_);
    if (routine_ != "gemm" && !loop_.is_forced() && !p.has_constant_weights()) {
      if (FoundRoutine batch = find_strided_batch(library_, p)) return *batch;
      if (FoundRoutine grouped = find_mkl_grouped(library_, p)) return *grouped;
    }
    const int team = library_.has_thread_control() ? loop_.team_for(p) : 1;
    if (team > 1) {
      std::mutex one_at_a_time;
      run_on_team(team, [&](int, int) {
        const std::scoped_lock lock(one_at_a_time);
        library_.set_threads(1);
      });
    }
    const int pass_threads = team == 1 && library_.shares_openmp() ? threads_ : 1;
    return ProductLoop::over(
        p, team, [&](const Problem& one) { return for_one_product(one, pass_threads); });
  }

  Routine for_one_product(const Problem& p, int pass_threads) const {
    const MakeRoutine nearby = [&](const Problem& q) { return for_one_product(q, pass_threads); };
    if (transposes(p)) return through_transpose(p, pass_threads, nearby);
    if (FoundRoutine found = find_routine(p, pass_threads)) return *found;
    if (p.result() != p.accumulator()) return through_accumulators(p, pass_threads, nearby);
    throw Unsupported("{} has no {} GEMM", library_.name(), name_of(p.dtype()));
  }

  FoundRoutine find_routine(const Problem& p, int pass_threads) const {
    FoundRoutine found = find_mkl_int8(library_, p, pass_threads);
    if (!found && (p.has_constant_weights() || routine_ == "lpgemm")) {
      found = find_lpgemm(library_, p);
    }
    if (!found && p.has_constant_weights()) return find_mkl_packed_floats(library_, p);
    if (!found && routine_ != "gemm") found = find_gemv(library_, p);
    if (!found) found = find_gemm(library_, p);
    return found ? found : find_lpgemm(library_, p);
  }

  BlasLibrary library_;
  int threads_;
  Cache cache_;
  std::string routine_;
  ProductLoop loop_;
  TransposeChoice transpose_;
};

}  // namespace

std::unique_ptr<Backend> make_cblas(const BackendSetup& setup) {
  return std::make_unique<CblasBackend>(setup);
}

}  // namespace kb
