#include "backends/native/native.h"

#include "backends/native/chooser.h"
#include "backends/native/peaks.h"
#include "backends/native/rates_file.h"
#include "gemm/executor.h"
#include "support/hash.h"
#include "support/text.h"

namespace kb {
namespace native {
namespace {

using namespace gemm;

// All that the executor is told. The bindings stop compiling when a plan gains a field.
std::string plan_text(const Plan& plan) {
  const auto& [kernels, route, product, size, a_packing, b_packing, threads, share_count, share,
               task_count, task, block, pass_depth, prefetch_distance, beyond_l2, from_memory,
               spaced_rows, transposes_a, keeps_b, cycles] = plan;
  std::string text = fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}", plan.name(),
                                 static_cast<int>(a_packing), static_cast<int>(b_packing), threads,
                                 share_count, task_count, pass_depth, prefetch_distance, beyond_l2,
                                 from_memory, spaced_rows, transposes_a, keeps_b);
  for (const auto& [rows, columns, depth] : {share, task, block}) {
    text += fmt::format(" {}x{}x{}", rows, columns, depth);
  }
  return text;
}

class NativeGemm final : public HostGemm {
 public:
  NativeGemm(const Plan& plan, const Problem& problem) : executor_(plan) {
    if (const int64_t bytes = executor_.packed_bytes(); bytes > 0) {
      packing_ = {problem.weights_in, bytes,
                  [this](const void* plain, void* packed) { executor_.pack(plain, packed); }};
    } else if (problem.has_constant_weights()) {
      facts.note = "reads the weights as they are stored, which is estimated to be quicker";
    }
  }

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
                        {"rates", is_calibrated() ? calibration_path().string() : "default"}},
            .features = operand_features()};
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    const Plan plan = chooser_.choose(problem);
    auto prepared = std::make_unique<NativeGemm>(plan, problem);
    prepared->facts.kernel = plan.name() + chooser_.fusion().variant(problem);
    prepared->facts.code_hash =
        hash_text(std::string(engine_hash()) + prepared->facts.kernel + plan_text(plan));
    prepared->facts.epilogue_tolerance = chooser_.fusion().tolerance(problem);
    return prepared;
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
  for (const Dtype dtype : kOperandDtypes) {
    const Kernels& widest = widest_kernels(runnable, dtype);
    chosen.push_back(fmt::format("{}: {}", name_of(dtype), widest.name()));
  }
  return chosen;
}

}  // namespace native

std::unique_ptr<Backend> make_native(const BackendSetup& setup) {
  return std::make_unique<native::NativeBackend>(setup);
}

}  // namespace kb
