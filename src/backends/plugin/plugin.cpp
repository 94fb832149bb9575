#include "backends/plugin/plugin.h"

#include <omp.h>

namespace kb {
namespace {

// The C enums are cast from ours.
static_assert(KB_F16 == int(Dtype::f16) && KB_BF16 == int(Dtype::bf16) && KB_I8 == int(Dtype::i8) &&
              KB_F32 == int(Dtype::f32) && KB_F64 == int(Dtype::f64) && KB_I32 == int(Dtype::i32));
using Function = EpilogueStep::Kind;
static_assert(KB_BIAS == int(Function::bias) && KB_RELU == int(Function::relu) &&
              KB_GELU == int(Function::gelu) && KB_RELU3 == int(Function::relu3) &&
              KB_POW == int(Function::pow) && KB_REQUANTIZE == int(Function::requantize));

void run_on_team(kb_task task, void* context) {
  if (omp_get_max_threads() == 1) return task(context, 0, 1);
#pragma omp parallel
  task(context, omp_get_thread_num(), omp_get_num_threads());
}

Library load_plugin(const std::string& file) {
  const bool is_path = file.find('/') != std::string::npos;
  return {is_path ? std::vector{file} : std::vector{"./" + file, file},
          fmt::format("cannot find the plug-in {}", file)};
}

class PluginGemm : public HostGemm {
 public:
  PluginGemm(const kb_plugin& functions, const Problem& problem, const BackendSetup& setup)
      : functions_(functions), options_(setup.key("options")) {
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
                .parallel = run_on_team};
    omp_set_num_threads(setup.threads);
    if (const char* const reason = functions.supports(&problem_)) throw Unsupported("{}", reason);
    const char* const failure =
        functions.prepare != nullptr ? functions.prepare(&problem_, &prepared_) : nullptr;
    if (failure != nullptr) throw Error("the plug-in could not prepare: {}", failure);
    facts.kernel = prepared_.name != nullptr ? prepared_.name : functions.name;
    facts.epilogue_tolerance = prepared_.epilogue_tolerance;
  }
  PluginGemm(const PluginGemm&) = delete;
  ~PluginGemm() override {
    if (functions_.release != nullptr) functions_.release(prepared_.state);
  }

 private:
  void call(const Operands& operands) override {
    const kb_operands theirs = {operands.a, operands.b, operands.c, operands.bias};
    functions_.run(&problem_, &theirs, prepared_.state);
  }

  const kb_plugin& functions_;
  std::string options_;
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
  return facts;
}

std::unique_ptr<Gemm> Plugin::prepare(const Problem& problem, const BackendSetup& setup) const {
  return std::make_unique<PluginGemm>(*functions_, problem, setup);
}

std::unique_ptr<Backend> make_plugin(const BackendSetup& setup) {
  if (setup.key("lib").empty()) throw Error("needs a shared object, as in plugin:lib=./mine.so");
  return std::make_unique<PluginBackend>(setup);
}

}  // namespace kb
