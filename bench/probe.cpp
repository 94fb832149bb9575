// A plug-in whose speed is known, for measuring the runner itself. Its options:
//   spin SECONDS     a 1x1x1 product that lasts that long
//   slow PERCENT M   oneDNN's f32 GEMM, made that much slower on problems with that M
#include <dnnl.h>
#include <kernel_bench/plugin.h>

#include <chrono>
#include <sstream>
#include <string>

namespace {

double spin_seconds = 0;
double slowdown = 0;
double clock_seconds = 0;  // What one reading of the clock takes.

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const char* supports(const kb_problem* problem) {
  const bool plain =
      problem->dtype == KB_F32 && problem->batch == 1 && problem->epilogue_steps == 0;
  return plain ? nullptr : "plain f32 only";
}

const char* prepare(const kb_problem* problem, kb_prepared*) {
  std::string mode;
  double amount = 0;
  int64_t m = 0;
  std::istringstream(problem->options) >> mode >> amount >> m;
  if (mode == "spin") spin_seconds = amount;
  if (mode == "slow" && m == problem->m) slowdown = amount / 100;

  constexpr int kReadings = 100;
  clock_seconds = 1;
  for (int attempt = 0; attempt < 20; ++attempt) {
    const double start = now();
    for (int i = 1; i < kReadings; ++i) now();
    clock_seconds = std::min(clock_seconds, (now() - start) / kReadings);
  }
  return nullptr;
}

void run(const kb_problem* p, const kb_operands* operands, void*) {
  const auto* const a = static_cast<const float*>(operands->a);
  const auto* const b = static_cast<const float*>(operands->b);
  auto* const c = static_cast<float*>(operands->c);
  const double start = now();
  double seconds = spin_seconds;
  if (seconds > 0) {
    *c = *a * *b;
  } else {
    dnnl_sgemm(p->trans_a ? 'T' : 'N', p->trans_b ? 'T' : 'N', p->m, p->n, p->k, 1, a,
               p->trans_a ? p->m : p->k, b, p->trans_b ? p->k : p->n, 0, c, p->n);
    seconds = (now() - start) * (1 + slowdown);
  }
  // One reading lies outside the first and last time stamps, and the last overshoots by half of
  // one.
  while (now() < start + seconds - 1.5 * clock_seconds) {
  }
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  static const kb_plugin plugin{KB_PLUGIN_VERSION, "probe", supports, prepare, run, nullptr};
  return &plugin;
}
