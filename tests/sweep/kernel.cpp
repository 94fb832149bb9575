#include <cstdlib>
#include <cstring>

#include "kernel_bench/plugin.h"

namespace {

const char* supports(const kb_problem* problem) {
  return problem->dtype == KB_F32 && problem->trans_a == 0 && problem->trans_b != 0 ? nullptr
                                                                                    : "f32 NT only";
}

void multiply(const kb_problem* problem, const kb_operands* operands) {
  const auto* a = static_cast<const float*>(operands->a);
  const auto* b = static_cast<const float*>(operands->b);
  auto* c = static_cast<volatile float*>(operands->c);
  for (int64_t i = 0; i < problem->m; ++i) {
    for (int64_t j = 0; j < problem->n; ++j) {
      float sum = 0;
      for (int64_t k = 0; k < problem->k; ++k) sum += a[i * problem->k + k] * b[j * problem->k + k];
      c[i * problem->n + j] = sum;
    }
  }
}

// The slowdown strikes only where M is 32. SLOW_MACHINE brings it about without a change of code.
void run(const kb_problem* problem, const kb_operands* operands, void* /*state*/) {
  static const bool is_slow =
      std::strcmp(VERSION, "slow") == 0 || std::getenv("SLOW_MACHINE") != nullptr;
  for (int pass = is_slow && problem->m == 32 ? 8 : 1; pass > 0; --pass) {
    multiply(problem, operands);
  }
  if (std::strcmp(VERSION, "wrong") == 0) static_cast<float*>(operands->c)[0] += 1;
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "loops", supports, nullptr, run, nullptr};
  return &plugin;
}
