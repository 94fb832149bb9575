#include "backends/native/chooser.h"

#include <algorithm>

#include "backends/native/rates_file.h"
#include "gemm/routes/route.h"
#include "runtime/isa.h"
#include "support/text.h"

namespace kb::native {

using namespace gemm;

namespace {

std::string checked_cap(const std::string& text) {
  std::string cap = lower_case(text);
  const std::vector<std::string> known = known_isa_levels();
  if (!cap.empty() && std::ranges::find(known, cap) == known.end()) {
    throw Error("unknown isa={}; choose from {}", text, join(known, ", "));
  }
  return cap;
}

}  // namespace

const Kernels& widest_kernels(const std::vector<Kernels>& kernels, Dtype dtype) {
  const Problem problem = Problem().in_dtype(dtype);
  return gemm::widest_kernels(kernels, problem.a.format.type, problem.b.format.type);
}

Chooser::Chooser(const BackendSetup& setup)
    : kernels_(runnable_kernels(checked_cap(setup.key("isa")))),
      model_(load_cost_model(setup.threads)),
      fusion_(setup),
      threads_(setup.threads),
      cache_(setup.cache),
      forced_(lower_case(setup.key("kernel"))) {
  if (!forced_.empty()) check_forced_name();
}

void Chooser::check_forced_name() const {
  std::vector<std::string> similar;
  for (const Kernels& kernels : kernels_) {
    for (const Route* const route : all_routes()) {
      const Plan plan = {.kernels = kernels, .route = route};
      if (plan.kernel().mr == 0) continue;
      if (forced_ == plan.name() || forced_ == plan.name() + "_swapped") return;
      if (forced_.starts_with(std::string(kernels.isa) + '_')) similar.push_back(plan.name());
    }
  }
  throw Error("no kernel={} can run here; {}", forced_,
              similar.empty() ? "`kernel-bench explain` lists the kernels for a problem"
                              : "choose from " + join(similar, ", ") + ", each also with _swapped");
}

std::vector<Plan> Chooser::candidates(const Problem& problem) const {
  const auto factor = [&](Input which, const View& lines_by_k) {
    const bool is_cold =
        cache_ == Cache::cold || (cache_ == Cache::weights && which == problem.weights_in);
    return Factor{lines_by_k, is_cold, problem.input(which).constant};
  };
  const Product product = {.a = factor(Input::a, problem.a_view()),
                           .b = factor(Input::b, problem.b_view().transpose()),
                           .c = problem.c_view(),
                           .update = {problem.alpha, problem.beta, fusion_.steps(problem)},
                           .groups = groups_of(problem.groups)};
  return gemm::candidates(product, kernels_, threads_, model_);
}

Plan Chooser::choose(const Problem& problem) const {
  for (const Plan& plan : candidates(problem)) {
    if (forced_.empty() || plan.name() == forced_) return plan;
  }
  throw Unsupported("{} does not suit this dtype, layout, shape or kind of weights", forced_);
}

}  // namespace kb::native
