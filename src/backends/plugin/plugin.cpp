#include "backends/plugin/plugin.h"

#include <omp.h>

#include "runtime/team.h"
#include "support/text.h"

namespace kb {
namespace {

// The C enums are cast from ours.
static_assert(KB_F16 == int(Dtype::f16) && KB_BF16 == int(Dtype::bf16) && KB_I8 == int(Dtype::i8) &&
              KB_F32 == int(Dtype::f32) && KB_F64 == int(Dtype::f64) && KB_I32 == int(Dtype::i32));
static_assert(KB_U8 == int(Dtype::u8) && KB_F8E4M3 == int(Dtype::f8e4m3) &&
              KB_F8E5M2 == int(Dtype::f8e5m2) && KB_F8E4M3FNUZ == int(Dtype::f8e4m3fnuz) &&
              KB_F8E5M2FNUZ == int(Dtype::f8e5m2fnuz));
using Function = EpilogueStep::Kind;
static_assert(KB_BIAS == int(Function::bias) && KB_RELU == int(Function::relu) &&
              KB_GELU == int(Function::gelu) && KB_RELU3 == int(Function::relu3) &&
              KB_POW == int(Function::pow) && KB_REQUANTIZE == int(Function::requantize));

constexpr std::pair<kb_feature, const char*> kFeatureBits[] = {
    {KB_FEATURE_PACKED_WEIGHTS, feature::kPackedWeights},
    {KB_FEATURE_LEADING_DIMENSIONS, feature::kLeadingDimensions},
    {KB_FEATURE_ALPHA_AND_BETA, feature::kAlphaAndBeta},
    {KB_FEATURE_BROADCAST, feature::kBroadcast},
    {KB_FEATURE_GROUPS, feature::kGroups},
    {KB_FEATURE_U8, feature::kU8},
    {KB_FEATURE_FP8, feature::kFp8}};

void run_task_on_team(kb_task task, void* context) {
  run_on_team(omp_get_max_threads(), [=](int thread, int team) { task(context, thread, team); });
}

Library load_plugin(const std::string& file) {
  const bool is_path = file.find('/') != std::string::npos;
  return {is_path ? std::vector{file} : std::vector{"./" + file, file},
          fmt::format("cannot find the plug-in {}", file)};
}

class PluginGemm : public HostGemm {
 public:
  PluginGemm(const kb_plugin& functions, const Problem& problem, const BackendSetup& setup)
      : functions_(functions), options_(setup.key("options")), groups_(problem.groups) {
    for (const EpilogueStep& step : problem.epilogue) {
      steps_.push_back({static_cast<kb_function>(step.kind), problem.parameter_of(step)});
    }
    problem_ = {.m = problem.m,
                .n = problem.n,
                .k = problem.k,
                .batch = problem.batch,
                .dtype = static_cast<kb_dtype>(problem.dtype()),
                .result = static_cast<kb_dtype>(problem.result()),
                .trans_a = problem.a.transposed,
                .trans_b = problem.b.transposed,
                .threads = setup.threads,
                .epilogue_steps = static_cast<int>(steps_.size()),
                .epilogue = steps_.data(),
                .options = options_.c_str(),
                .parallel = run_task_on_team,
                .dtype_b = static_cast<kb_dtype>(problem.b.format.type),
                .weights = problem.a.constant   ? KB_WEIGHTS_IN_A
                           : problem.b.constant ? KB_WEIGHTS_IN_B
                                                : KB_WEIGHTS_NONE,
                .lda = problem.a_view().leading_dimension(),
                .ldb = problem.b_view().leading_dimension(),
                .ldc = problem.c_view().leading_dimension(),
                .stride_a = problem.a_view().matrix_stride(),
                .stride_b = problem.b_view().matrix_stride(),
                .stride_c = problem.c_view().matrix_stride(),
                .alpha = problem.alpha,
                .beta = problem.beta,
                .groups = std::ssize(groups_),
                .group_rows = groups_.data()};
    omp_set_num_threads(setup.threads);
    if (const char* const reason = functions.supports(&problem_)) throw Unsupported("{}", reason);
    const char* const failure =
        functions.prepare != nullptr ? functions.prepare(&problem_, &prepared_) : nullptr;
    if (failure != nullptr) throw Error("the plug-in could not prepare: {}", failure);
    facts.kernel = prepared_.name != nullptr ? prepared_.name : functions.name;
    facts.epilogue_tolerance = prepared_.epilogue_tolerance;
    if (problem.has_constant_weights()) plan_packing(problem.weights_in);
  }
  PluginGemm(const PluginGemm&) = delete;
  ~PluginGemm() override {
    if (functions_.release != nullptr) functions_.release(prepared_.state);
  }

 private:
  void plan_packing(Input weights) {
    if (prepared_.packed_bytes == 0) {
      facts.note = "the plug-in does not pack these weights";
      return;
    }
    if (prepared_.packed_bytes < 0 || prepared_.packed_bytes > int64_t(kMaxBytes)) {
      throw Error("the plug-in set packed_bytes to {}", prepared_.packed_bytes);
    }
    if (functions_.pack == nullptr) throw Error("the plug-in set packed_bytes, but has no pack()");
    packing_ = {weights, prepared_.packed_bytes, [this](const void* plain, void* packed) {
                  functions_.pack(&problem_, plain, packed, prepared_.state);
                }};
  }

  void call(const Operands& operands) override {
    const kb_operands theirs = {operands.a, operands.b, operands.c, operands.bias};
    functions_.run(&problem_, &theirs, prepared_.state);
  }

  const kb_plugin& functions_;
  std::string options_;
  std::vector<int64_t> groups_;
  std::vector<kb_step> steps_;
  kb_problem problem_{};
  kb_prepared prepared_{};
};

class PluginBackend : public Backend {
 public:
  explicit PluginBackend(const BackendSetup& setup) : setup_(setup), plugin_(setup.key("lib")) {}

  BackendFacts describe() override { return plugin_.describe(); }
  std::unique_ptr<Gemm> prepare(const Problem& problem) override {
    return plugin_.prepare(problem, setup_);
  }

 private:
  BackendSetup setup_;
  Plugin plugin_;
};

}  // namespace

Plugin::Plugin(const std::string& file)
    : library_(load_plugin(file)),
      functions_(library_.require<decltype(kb_get_plugin)>("kb_get_plugin")()) {
  if (functions_ == nullptr) throw Error("{}: kb_get_plugin returned NULL", file);
  if (functions_->version < 1 || functions_->version > KB_PLUGIN_VERSION) {
    throw Error("{} has plug-in version {}, and this kernel-bench takes 1 to {}", file,
                functions_->version, KB_PLUGIN_VERSION);
  }
  if (!functions_->name || !functions_->supports || !functions_->run) {
    throw Error("{}: a plug-in must set name, supports and run", file);
  }
}

BackendFacts Plugin::describe() const {
  BackendFacts facts = library_.describe();
  facts.details["name"] = functions_->name;
  facts.features = interface_features();
  return facts;
}

Features Plugin::interface_features() {
  Features features;
  for (const auto& [bit, name] : kFeatureBits) features.insert(name);
  return features;
}

void Plugin::require_features(Features needed) const {
  const bool can_declare = functions_->version >= 2;  // The struct of version 1 ends before that.
  for (const auto& [bit, name] : kFeatureBits) {
    if (can_declare && (functions_->features & bit) != 0) needed.erase(name);
  }
  if (needed.empty()) return;
  const std::string names = join(std::vector(needed.begin(), needed.end()), " or ");
  if (can_declare) throw Unsupported("the plug-in does not list {} in its features", names);
  throw Unsupported("version 1 of the plug-in interface has no {}", names);
}

std::unique_ptr<Gemm> Plugin::prepare(const Problem& problem, const BackendSetup& setup) const {
  require_features(problem.features());
  return std::make_unique<PluginGemm>(*functions_, problem, setup);
}

std::unique_ptr<Backend> make_plugin(const BackendSetup& setup) {
  if (setup.key("lib").empty()) throw Error("needs a shared object, as in plugin:lib=./mine.so");
  return std::make_unique<PluginBackend>(setup);
}

}  // namespace kb
