#include "backends/native/chooser.h"

#include <algorithm>

#include "backends/native/rates_file.h"
#include "machine/isa.h"
#include "support/text.h"

namespace kb::native {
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

Element element_of(Dtype dtype) {
  static_assert(static_cast<int>(Dtype::i8) == static_cast<int>(Element::i8) &&
                static_cast<int>(Dtype::i32) == static_cast<int>(Element::i32));
  return static_cast<Element>(dtype);
}

Chooser::Chooser(const BackendSetup& setup)
    : kernels_(runnable_kernels(checked_cap(setup.key("isa")))),
      model_(load_cost_model(setup.threads)),
      fusion_(setup),
      threads_(setup.threads),
      cold_cache_(setup.cache != Cache::hot),
      forced_(lower_case(setup.key("kernel"))) {
  if (!forced_.empty()) check_forced_name();
}

void Chooser::check_forced_name() const {
  std::vector<std::string> similar;
  for (const Kernels& kernels : kernels_) {
    for (const Route route : kRoutes) {
      Plan plan = {.kernels = kernels, .route = route};
      if (!plan.exists()) continue;
      if (forced_ == plan.name() || forced_ == plan.name() + "_swapped") return;
      if (forced_.starts_with(std::string(kernels.isa) + '_')) similar.push_back(plan.name());
    }
  }
  throw Error("no kernel={} can run here; {}", forced_,
              similar.empty() ? "`kernel-bench explain` lists the kernels for a problem"
                              : "choose from " + join(similar, ", ") + ", each also with _swapped");
}

std::vector<Plan> Chooser::candidates(const Problem& problem) const {
  const Product product = {.m = problem.m,
                           .n = problem.n,
                           .k = problem.k,
                           .batch = problem.batch,
                           .a_along_k = !problem.a.transposed,
                           .b_along_k = problem.b.transposed,
                           .operand = element_of(problem.dtype()),
                           .result = element_of(problem.result()),
                           .epilogue = fusion_.steps(problem),
                           .cold = cold_cache_};
  return native::candidates(product, kernels_, threads_, model_);
}

Plan Chooser::choose(const Problem& problem) const {
  for (const Plan& plan : candidates(problem)) {
    if (forced_.empty() || plan.name() == forced_) return plan;
  }
  throw Unsupported("{} does not suit this dtype, layout or shape", forced_);
}

}  // namespace kb::native
