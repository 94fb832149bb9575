#include "backends/onednn/onednn.h"

#include <algorithm>

#include "backends/common/narrow.h"
#include "backends/common/working_memory.h"
#include "backends/onednn/onednn_library.h"

namespace kb {
namespace {

class OnednnGemm : public HostGemm {
  using Handle = OnednnLibrary::Handle;
  using Eltwise = OnednnLibrary::Eltwise;
  using StepKind = EpilogueStep::Kind;

 public:
  OnednnGemm(const OnednnLibrary& library, const Problem& p, int threads)
      : library_(library),
        problem_(p),
        threads_(threads),
        // Its own i8 result saturates, which suits requantize only.
        wraps_(p.result() == Dtype::i8 &&
               (p.epilogue.empty() || p.epilogue.back().kind != StepKind::requantize)),
        bias_desc_(plain({1, 1, p.n}, p.accumulator())),
        bias_(library.memory(bias_desc_)) {
    const Handle a = plain({p.batch, p.m, p.k}, p.dtype(), p.a.transposed);
    const Handle b = plain({p.batch, p.k, p.n}, p.dtype(), p.b.transposed);
    const Handle c = plain({p.batch, p.m, p.n}, wraps_ ? Dtype::i32 : p.result());
    const bool starts_with_bias = !p.epilogue.empty() && p.epilogue[0].kind == StepKind::bias;
    matmul_ = library.matmul(a, b, starts_with_bias ? bias_desc_ : nullptr, c,
                             make_post_ops(std::span(p.epilogue).subspan(starts_with_bias)));
    if (!matmul_.primitive) {
      throw Unsupported("oneDNN {} has no {} matmul{} on this CPU", library.version(),
                        name_of(p.dtype()),
                        p.epilogue.empty() ? "" : " with " + to_string(p.epilogue));
    }
    workspace_ = working_memory(matmul_.scratchpad_bytes);
    if (wraps_) accumulators_ = working_memory(p.c_view().bytes() * size_of(Dtype::i32));
    add_argument(OnednnLibrary::kA, a_ = library.memory(a));
    add_argument(OnednnLibrary::kB, b_ = library.memory(b));
    add_argument(OnednnLibrary::kC, c_ = library.memory(c));
    add_argument(OnednnLibrary::kScratchpad,
                 scratchpad_ = library.memory(matmul_.scratchpad_desc, workspace_.data()));
    if (starts_with_bias) add_argument(OnednnLibrary::kBias, bias_);

    facts.kernel = matmul_.implementation;
    if (wraps_) facts.note = narrowing_note(Dtype::i8);
    facts.narrow_b = is_integer(p.dtype()) && !library.has_exact_int8();
    facts.sums_through_f32 = is_integer(p.dtype());
    if (facts.narrow_b && saturates_on_any_b()) {
      throw Unsupported("without VNNI, oneDNN {}'s int8 matrix-vector kernel saturates",
                        library.version());
    }
  }

 private:
  // Never a layout of oneDNN's choice, which would move packing out of the timed call.
  Handle plain(OnednnLibrary::Sizes sizes, Dtype dtype, bool transposed = false) const {
    return library_.memory_desc(sizes, problem_.batch > 1, dtype, transposed);
  }

  // This matrix-vector kernel makes B the unsigned operand, so that keeping B small is no help.
  bool saturates_on_any_b() const {
    return library_.is_version_2_on_plain_avx512() && facts.kernel == "gemm:jit" &&
           problem_.n == 1 && problem_.m > 1 && !problem_.a.transposed;
  }

  Handle make_post_ops(std::span<const EpilogueStep> steps) {
    constexpr double kApproximationError = 2e-6;  // Of its erf, exp and log in f32.
    Handle ops = library_.post_ops();
    for (const EpilogueStep& step : steps) {
      switch (step.kind) {
        case StepKind::bias:
          for (const int role : library_.append_add(ops, bias_desc_)) add_argument(role, bias_);
          break;
        case StepKind::relu:
          library_.append_eltwise(ops, Eltwise::relu);
          break;
        case StepKind::gelu:
          library_.append_eltwise(ops, Eltwise::gelu_erf);
          facts.epilogue_tolerance = kApproximationError;
          break;
        case StepKind::pow:
          library_.append_eltwise(ops, Eltwise::abs);
          library_.append_eltwise(ops, Eltwise::pow, 1, problem_.parameter_of(step));
          facts.epilogue_tolerance = kApproximationError;
          break;
        case StepKind::requantize:
          library_.append_eltwise(ops, Eltwise::linear, problem_.parameter_of(step));
          break;
        case StepKind::relu3:
          throw Unsupported("oneDNN has no relu3 post-op");
      }
    }
    return ops;
  }

  void add_argument(int role, const Handle& memory) {
    if (std::ranges::count(arguments_, role, &OnednnLibrary::Argument::role) > 0) return;
    arguments_.push_back({role, memory.get()});
  }

  void call(const Operands& operands) override {
    if (operands.a != bound_.a || operands.b != bound_.b || operands.c != bound_.c ||
        operands.bias != bound_.bias) {
      library_.bind(a_, operands.a);
      library_.bind(b_, operands.b);
      library_.bind(c_, wraps_ ? accumulators_.data() : operands.c);
      library_.bind(bias_, operands.bias);
      bound_ = operands;
    }
    library_.execute(matmul_, arguments_);
    if (wraps_)
      narrow(accumulators_.data(), operands.c, Dtype::i8, problem_.c_view().bytes(), threads_);
  }

  const OnednnLibrary& library_;
  Problem problem_;
  int threads_;
  bool wraps_;
  Handle bias_desc_, bias_, a_, b_, c_, scratchpad_;
  std::vector<OnednnLibrary::Argument> arguments_;
  OnednnLibrary::Matmul matmul_;
  Buffer workspace_, accumulators_;
  Operands bound_{};
};

class OnednnBackend : public Backend {
 public:
  explicit OnednnBackend(const BackendSetup& setup)
      : library_(setup.key("lib")), threads_(setup.threads) {
    library_.set_threads(threads_);
  }

  BackendFacts describe() override { return library_.describe(); }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    return std::make_unique<OnednnGemm>(library_, problem, threads_);
  }

 private:
  OnednnLibrary library_;
  int threads_;
};

}  // namespace

std::unique_ptr<Backend> make_onednn(const BackendSetup& setup) {
  return std::make_unique<OnednnBackend>(setup);
}

}  // namespace kb
