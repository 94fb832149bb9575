#include "backends/native/native.h"

#include "backends/native/chooser.h"
#include "backends/native/peaks.h"
#include "backends/native/rates_file.h"
#include "gemm/engine/executor.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace native {
namespace {

// All that the executor is told. The bindings stop compiling when a plan gains a field.
std::string plan_text(const Plan& plan) {
  const auto& [kernels, route, swapped, product, threads, share_batch, share, task_batch, task,
               block, sweep_depth, spills, from_memory, spaced_rows, turns_a, keeps_b, cycles] =
      plan;
  std::string text = fmt::format("{} {} {} {} {} {} {} {} {} {} {}", plan.name(), product.cold,
                                 threads, share_batch, task_batch, sweep_depth, spills, from_memory,
                                 spaced_rows, turns_a, keeps_b);
  for (const auto& [rows, columns, depth] : {share, task, block}) {
    text += fmt::format(" {}x{}x{}", rows, columns, depth);
  }
  return text;
}

class NativeGemm final : public HostGemm {
 public:
  explicit NativeGemm(const Plan& plan) : executor_(plan) {}

 private:
  void call(const Operands& operands) override {
    executor_.run(operands.a, operands.b, operands.c, operands.bias);
  }

  Executor executor_;
};

class NativeBackend final : public Backend {
 public:
  explicit NativeBackend(const BackendSetup& setup) : chooser_(setup), threads_(setup.threads) {}

  BackendFacts describe() override {
    return {.code_hash = hash_text(std::string(engine_hash()) + rates_text(chooser_.model())),
            .details = {{"version", KB_VERSION},
                        {"engine", std::string(engine_hash())},
                        {"isa", std::string(chooser_.kernels().front().isa)},
                        {"rates", is_calibrated() ? calibration_path().string() : "default"}}};
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    const Plan plan = chooser_.choose(problem);
    auto gemm = std::make_unique<NativeGemm>(plan);
    gemm->facts.kernel = plan.name() + chooser_.fusion().variant(problem);
    gemm->facts.code_hash =
        hash_text(std::string(engine_hash()) + gemm->facts.kernel + plan_text(plan));
    gemm->facts.epilogue_tolerance = chooser_.fusion().tolerance(problem);
    return gemm;
  }

  Peaks measure_peaks() override { return native::measure_peaks(chooser_.kernels(), threads_); }

 private:
  Chooser chooser_;
  int threads_;
};

}  // namespace

std::vector<std::string> chosen_families() {
  const std::vector<Kernels> runnable = runnable_kernels();
  std::vector<std::string> chosen;
  for (const Dtype dtype : std::span(kOperandDtypes).first(5)) {
    const Kernels& widest = widest_kernels(runnable, element_of(dtype));
    chosen.push_back(fmt::format("{}: {}", name_of(dtype), widest.name()));
  }
  return chosen;
}

}  // namespace native

std::unique_ptr<Backend> make_native(const BackendSetup& setup) {
  return std::make_unique<native::NativeBackend>(setup);
}

}  // namespace kb
