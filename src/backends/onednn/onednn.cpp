#include "backends/onednn/onednn.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "backends/common/library.h"
#include "backends/common/narrow.h"
#include "backends/common/scratch.h"
#include "support/hash.h"

namespace kb {
namespace {

using dnnl::memory;
using StepKind = EpilogueStep::Kind;

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

memory::data_type onednn_type(Dtype dtype) {
  switch (dtype) {
    case Dtype::f16:
      return memory::data_type::f16;
    case Dtype::bf16:
      return memory::data_type::bf16;
    case Dtype::i8:
      return memory::data_type::s8;
    case Dtype::f32:
      return memory::data_type::f32;
    case Dtype::i32:
      return memory::data_type::s32;
    case Dtype::f64:
      break;
  }
  throw Unsupported("oneDNN has no f64 matmul for CPUs");
}

// Never format_tag::any, which would move packing out of the timed call.
memory::desc plain_matrices(const Problem& problem, memory::dims sizes, Dtype dtype,
                            bool transposed = false) {
  using Tag = memory::format_tag;
  if (problem.batch > 1) return {sizes, onednn_type(dtype), transposed ? Tag::acb : Tag::abc};
  return {{sizes[1], sizes[2]}, onednn_type(dtype), transposed ? Tag::ba : Tag::ab};
}

void append_eltwise(dnnl::post_ops& ops, dnnl::algorithm function, double alpha = 0,
                    double beta = 0) {
#if DNNL_VERSION_MAJOR >= 3
  ops.append_eltwise(function, alpha, beta);
#else
  ops.append_eltwise(1, function, alpha, beta);
#endif
}

// Elsewhere its int8 kernels add pairs of products in 16 bits, with saturation.
bool has_exact_int8() {
#ifdef __x86_64__
  const auto isa = static_cast<unsigned>(dnnl::get_effective_cpu_isa());
  const auto has = [isa](unsigned level) { return (isa & level) == level; };
  return has(dnnl_cpu_isa_avx512_core_vnni) || isa == dnnl_cpu_isa_avx2_vnni ||
         (has(dnnl_cpu_isa_avx2_vnni) && !has(dnnl_cpu_isa_avx512_core));
#else
  return true;
#endif
}

// In version 2, the AVX-512 matrix-vector kernel makes B the unsigned operand, so that keeping B
// small is no help.
bool saturates_on_any_b(const Problem& problem, const std::string& kernel) {
  return DNNL_VERSION_MAJOR == 2 && dnnl_get_effective_cpu_isa() == dnnl_cpu_isa_avx512_core &&
         kernel == "gemm:jit" && problem.n == 1 && problem.m > 1 && !problem.trans_a;
}

class OnednnGemm : public HostGemm {
 public:
  OnednnGemm(const Problem& problem, int threads)
      : problem_(problem),
        threads_(threads),
        // Its own i8 result saturates, which suits requantize only.
        wraps_(problem.result == Dtype::i8 &&
               (problem.epilogue.empty() || problem.epilogue.back().kind != StepKind::requantize)),
        bias_desc_(plain_matrices(problem, {1, 1, problem.n}, accumulator_of(problem.dtype))) {
    const dnnl::matmul::primitive_desc plan = make_plan();
    matmul_ = dnnl::matmul(plan);
    workspace_ = Scratch(plan.scratchpad_desc().get_size());
    if (wraps_) sums_ = Scratch(problem.c_bytes() * size_of(Dtype::i32));
    add_argument(DNNL_ARG_SRC, a_ = unbound(plan.src_desc()));
    add_argument(DNNL_ARG_WEIGHTS, b_ = unbound(plan.weights_desc()));
    add_argument(DNNL_ARG_DST, c_ = unbound(plan.dst_desc()));
    add_argument(DNNL_ARG_SCRATCHPAD,
                 scratchpad_ = memory(plan.scratchpad_desc(), engine_, workspace_.data()));

    facts.kernel = plan.impl_info_str();
    if (wraps_) facts.note = narrowing_note(Dtype::i8);
    facts.narrow_b = is_integer(problem.dtype) && !has_exact_int8();
    facts.sums_through_f32 = is_integer(problem.dtype);
    if (facts.narrow_b && saturates_on_any_b(problem, facts.kernel)) {
      throw Unsupported("without VNNI, oneDNN {}'s int8 matrix-vector kernel saturates",
                        onednn_version());
    }
  }

 private:
  dnnl::matmul::primitive_desc make_plan() {
    const Problem& p = problem_;
    const bool starts_with_bias = !p.epilogue.empty() && p.epilogue[0].kind == StepKind::bias;
    const memory::desc a = plain_matrices(p, {p.batch, p.m, p.k}, p.dtype, p.trans_a);
    const memory::desc b = plain_matrices(p, {p.batch, p.k, p.n}, p.dtype, p.trans_b);
    const memory::desc c = plain_matrices(p, {p.batch, p.m, p.n}, wraps_ ? Dtype::i32 : p.result);
    const memory::desc bias = starts_with_bias ? bias_desc_ : memory::desc();
    if (starts_with_bias) add_argument(DNNL_ARG_BIAS, bias_);

    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);  // The environment can lower it.
    attributes.set_post_ops(make_post_ops(std::span(p.epilogue).subspan(starts_with_bias)));
#if DNNL_VERSION_MAJOR >= 3
    return {engine_, a, b, bias, c, attributes};
#else
    return {dnnl::matmul::desc(a, b, bias, c), attributes, engine_};
#endif
  }

  dnnl::post_ops make_post_ops(std::span<const EpilogueStep> steps) {
    constexpr double kApproximationError = 2e-6;  // Of its erf, exp and log in f32.
    dnnl::post_ops ops;
    for (const EpilogueStep& step : steps) {
      switch (step.kind) {
        case StepKind::bias:
          add_argument(DNNL_ARG_ATTR_MULTIPLE_POST_OP(ops.len()) | DNNL_ARG_SRC_1, bias_);
          ops.append_binary(dnnl::algorithm::binary_add, bias_desc_);
          break;
        case StepKind::relu:
          append_eltwise(ops, dnnl::algorithm::eltwise_relu);
          break;
        case StepKind::gelu:
          append_eltwise(ops, dnnl::algorithm::eltwise_gelu_erf);
          facts.epilogue_tolerance = kApproximationError;
          break;
        case StepKind::pow:
          append_eltwise(ops, dnnl::algorithm::eltwise_abs);
          append_eltwise(ops, dnnl::algorithm::eltwise_pow, 1, problem_.parameter_of(step));
          facts.epilogue_tolerance = kApproximationError;
          break;
        case StepKind::requantize:
          append_eltwise(ops, dnnl::algorithm::eltwise_linear, problem_.parameter_of(step));
          break;
        case StepKind::relu3:
          throw Unsupported("oneDNN has no relu3 post-op");
      }
    }
    return ops;
  }

  memory unbound(const memory::desc& desc) const { return {desc, engine_, DNNL_MEMORY_NONE}; }
  void add_argument(int role, const memory& value) { arguments_.push_back({role, value.get()}); }

  void call(const Operands& operands) override {
    if (operands.a != bound_.a || operands.b != bound_.b || operands.c != bound_.c ||
        operands.bias != bound_.bias) {
      a_.set_data_handle(const_cast<void*>(operands.a));
      b_.set_data_handle(const_cast<void*>(operands.b));
      c_.set_data_handle(wraps_ ? sums_.data() : operands.c);
      bias_.set_data_handle(const_cast<void*>(operands.bias));
      bound_ = operands;
    }
    // The C call, because the C++ one copies its arguments to the heap each time.
    const dnnl_status_t status =
        dnnl_primitive_execute(matmul_.get(), stream_.get(), arguments_.size(), arguments_.data());
    if (status != dnnl_success) throw Error("oneDNN failed: {}", dnnl_status2str(status));
    stream_.wait();
    if (wraps_) narrow(sums_.data(), operands.c, Dtype::i8, problem_.c_bytes(), threads_);
  }

  Problem problem_;
  int threads_;
  bool wraps_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  memory::desc bias_desc_;
  memory bias_ = unbound(bias_desc_);
  memory a_, b_, c_, scratchpad_;
  std::vector<dnnl_exec_arg_t> arguments_;
  dnnl::matmul matmul_;
  Scratch workspace_, sums_;
  Operands bound_{};
};

class OnednnBackend : public Backend {
 public:
  explicit OnednnBackend(int threads) : threads_(threads) {}

  BackendFacts describe() override {
    const std::string library = file_defining("dnnl_version");
    const std::string isa = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
    BackendFacts facts{.details = {{"version", onednn_version()}, {"isa", isa}}};
    if (!library.empty()) {
      facts.details["library"] = library;
      facts.libraries = {library};
    }
    facts.code_hash =
        hash_text(hash_file(library.empty() ? this_executable() : Path(library)) + isa);
    return facts;
  }

  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    omp_set_num_threads(threads_);  // A plan is made for the threads of the moment.
    try {
      return std::make_unique<OnednnGemm>(problem, threads_);
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented) throw Error("oneDNN failed: {}", error.what());
      throw Unsupported("oneDNN {} has no {} matmul{} on this CPU", onednn_version(),
                        name_of(problem.dtype),
                        problem.epilogue.empty() ? "" : " with " + to_string(problem.epilogue));
    }
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Backend> make_onednn(const BackendSetup& setup) {
  return std::make_unique<OnednnBackend>(setup.threads);
}

}  // namespace kb
