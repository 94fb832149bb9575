#include "backends/compiled/compiled.h"

#include <algorithm>

#include "backends/compiled/kernel_builder.h"
#include "backends/plugin/plugin.h"

namespace kb {
namespace {

class CompiledBackend : public Backend {
 public:
  explicit CompiledBackend(const BackendSetup& setup) : setup_(setup), builder_(setup) {}

  BackendFacts describe() override { return builder_.describe(); }

  void precompile(std::span<const Problem> problems) override {
    compile_each(problems.size(), [&](size_t index) {
      const Problem& problem = problems[index];
      setup_.dump_dir.empty() ? void(builder_.build(problem)) : builder_.dump(problem);
    });
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    const Build build = build_or_decline(problem);
    std::unique_ptr<Gemm> gemm = Plugin(KernelBuilder::library_of(build)).prepare(problem, setup_);
    GemmFacts& facts = gemm->facts;
    facts.code_hash = build.hash;
    facts.kernel += builder_.fusion().variant(problem);
    facts.epilogue_tolerance =
        std::max(facts.epilogue_tolerance, builder_.fusion().tolerance(problem));
    return gemm;
  }

 private:
  // A source need not compile for a feature that it does not list. A plain build tells its list.
  Build build_or_decline(const Problem& problem) const try {
    return builder_.build(problem);
  } catch (const CompileError&) {
    if (problem.features().empty()) throw;
    for (const Dtype dtype : {Dtype::f32, Dtype::i8, Dtype::f16, Dtype::bf16, Dtype::f64}) {
      Problem plain = Problem{problem.m, problem.n, problem.k, problem.batch}.in_dtype(dtype);
      plain.a.transposed = problem.a.transposed;
      plain.b.transposed = problem.b.transposed;
      try {
        Plugin(KernelBuilder::library_of(builder_.build(plain)))
            .require_features(problem.features());
        break;
      } catch (const CompileError&) {
        continue;  // It may be written for another type.
      }
    }
    throw;
  }

  BackendSetup setup_;
  KernelBuilder builder_;
};

}  // namespace

std::unique_ptr<Backend> make_compiled(const BackendSetup& setup) {
  return std::make_unique<CompiledBackend>(setup);
}

}  // namespace kb
