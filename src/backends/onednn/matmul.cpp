#include "backends/onednn/matmul.h"

#include <algorithm>

namespace kb {
namespace {

// A matmul primitive with its arguments.
class BoundMatmul {
  using Handle = OnednnLibrary::Handle;
  using Eltwise = OnednnLibrary::Eltwise;
  using StepKind = EpilogueStep::Kind;

 public:
  BoundMatmul(const OnednnLibrary& library, const Problem& p)
      : library_(library),
        alpha_(static_cast<float>(p.alpha)),
        stream_(library.stream()),
        bias_desc_(library.memory_desc({p.accumulator(), 1, p.n}, p.batch > 1)),
        bias_(library.memory(bias_desc_)) {
    const Handle a = library.memory_desc(p.a_view(), p.batch > 1);
    const Handle c = library.memory_desc(p.c_view(), p.batch > 1);
    const Handle b = p.b.constant ? library.memory_desc_in_any_layout(p.b_view(), p.batch > 1)
                                  : library.memory_desc(p.b_view(), p.batch > 1);
    const bool has_own_bias = !p.epilogue.empty() && p.epilogue[0].kind == StepKind::bias &&
                              (p.alpha == 1 || !library.is_version_2());
    matmul_ = library.matmul(a, b, has_own_bias ? bias_desc_ : nullptr, c, alpha_,
                             make_post_ops(p, std::span(p.epilogue).subspan(has_own_bias)));
    if (!matmul_.primitive) {
      throw Unsupported("oneDNN {} has no {} matmul{} on this CPU", library.version(),
                        name_of(p.dtype()),
                        p.epilogue.empty() ? "" : " with " + to_string(p.epilogue));
    }
    add_argument(OnednnLibrary::kA, a_ = library.memory(a));
    add_argument(OnednnLibrary::kB, b_ = library.memory(matmul_.b_desc));
    add_argument(OnednnLibrary::kC, c_ = library.memory(c));
    add_argument(OnednnLibrary::kScratchpad, scratchpad_ = library.memory(matmul_.scratchpad_desc));
    if (has_own_bias) add_argument(OnednnLibrary::kBias, bias_);
    if (p.alpha != 1 && !library.is_version_2()) {
      scale_ = library.memory(library.scale_desc(), &alpha_);
      add_argument(OnednnLibrary::kScaleOfB, scale_);
    }

    facts_.kernel = matmul_.implementation;
    facts_.narrow_b = is_integer(p.dtype()) && !library.has_exact_int8();
    facts_.accumulates_through_f32 = is_integer(p.dtype());
    if (facts_.narrow_b && saturates_on_any_b(p)) {
      throw Unsupported("without VNNI, oneDNN {}'s int8 matrix-vector kernel saturates",
                        library.version());
    }
  }
  BoundMatmul(const BoundMatmul&) = delete;

  const GemmFacts& facts() const { return facts_; }
  const OnednnLibrary::Matmul& matmul() const { return matmul_; }

  void call(const Operands& operands, std::byte* scratch) {
    rebind(a_, bound_.a, operands.a);
    rebind(b_, bound_.b, operands.b);
    rebind(c_, bound_.c, operands.c);
    rebind(bias_, bound_.bias, operands.bias);
    rebind(scratchpad_, bound_scratch_, scratch);
    library_.execute(matmul_.primitive, stream_, arguments_);
  }

 private:
  // This matrix-vector kernel makes B the unsigned operand, so that keeping B small is no help.
  bool saturates_on_any_b(const Problem& p) const {
    return library_.is_version_2_on_plain_avx512() && facts_.kernel == "gemm:jit" && p.n == 1 &&
           p.m > 1 && !p.a.transposed;
  }

  Handle make_post_ops(const Problem& p, std::span<const EpilogueStep> steps) {
    constexpr double kApproximationError = 2e-6;  // Of its erf, exp and log in f32.
    Handle ops = library_.post_ops();
    if (p.beta != 0) library_.append_sum(ops, static_cast<float>(p.beta));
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
          facts_.epilogue_tolerance = kApproximationError;
          break;
        case StepKind::pow:
          library_.append_eltwise(ops, Eltwise::abs);
          library_.append_eltwise(ops, Eltwise::pow, 1, p.parameter_of(step));
          facts_.epilogue_tolerance = kApproximationError;
          break;
        case StepKind::requantize:
          library_.append_eltwise(ops, Eltwise::linear, p.parameter_of(step));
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

  template <class T>
  void rebind(const Handle& memory, T*& bound, T* data) const {
    if (bound != data) library_.bind(memory, bound = data);
  }

  const OnednnLibrary& library_;
  float alpha_;
  Handle stream_, bias_desc_, bias_, a_, b_, c_, scratchpad_, scale_;
  std::vector<OnednnLibrary::Argument> arguments_;
  OnednnLibrary::Matmul matmul_;
  GemmFacts facts_;
  Operands bound_{};
  std::byte* bound_scratch_ = nullptr;
};

}  // namespace

Routine onednn_matmul(const OnednnLibrary& library, const Problem& problem) {
  const auto bound = std::make_shared<BoundMatmul>(library, problem);
  Routine routine = {.facts = bound->facts(),
                     .call = [bound](const Operands& operands,
                                     std::byte* scratch) { bound->call(operands, scratch); },
                     .scratch_bytes = library.bytes_of(bound->matmul().scratchpad_desc)};
  if (problem.b.constant) {
    const OnednnLibrary::Handle chosen = bound->matmul().b_desc;
    routine.packed_bytes = library.bytes_of(chosen);
    routine.pack = [&library, chosen, given = problem.b_view(), batched = problem.batch > 1](
                       const void* plain, void* packed) {
      // Some of its layouts can be made only from dense rows.
      View dense = given;
      dense.padding = 0;
      const OnednnLibrary::Handle dense_desc = library.memory_desc(dense, batched);
      const Buffer copy(given.padding > 0 ? dense.bytes() : 0);
      if (given.padding > 0) {
        library.reorder(library.memory_desc(given, batched), plain, dense_desc, copy.data());
      }
      library.reorder(dense_desc, given.padding > 0 ? copy.data() : plain, chosen, packed);
    };
  }
  return routine;
}

}  // namespace kb
