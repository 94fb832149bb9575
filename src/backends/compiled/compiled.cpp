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
    const Build build = builder_.build(problem);
    std::unique_ptr<Gemm> gemm = Plugin(KernelBuilder::library_of(build)).prepare(problem, setup_);
    GemmFacts& facts = gemm->facts;
    facts.code_hash = build.hash;
    facts.kernel += builder_.fusion().variant(problem);
    facts.epilogue_tolerance =
        std::max(facts.epilogue_tolerance, builder_.fusion().tolerance(problem));
    return gemm;
  }

 private:
  BackendSetup setup_;
  KernelBuilder builder_;
};

}  // namespace

std::unique_ptr<Backend> make_compiled(const BackendSetup& setup) {
  return std::make_unique<CompiledBackend>(setup);
}

}  // namespace kb
