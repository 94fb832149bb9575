// A plug-in whose speed is known, for measuring the runner itself. Its options:
//   spin SECONDS     a 1x1x1 product that lasts that long
//   slow PERCENT     an f32 GEMM, made that much slower: oneDNN's, or scalar loops for layout NN
//   slow PERCENT M.. the same, on problems with one of those M alone
#include <dnnl.h>
#include <kernel_bench/plugin.h>

#include <chrono>
#include <iterator>
#include <set>
#include <sstream>
#include <string>

#include "runtime/team.h"

namespace {

double spin_seconds = 0;
double slow_percent = 0;
double owed_seconds = 0;
double clock_seconds = 0;  // What one reading of the clock takes.

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const char* supports(const kb_problem* problem) {
  std::string mode;
  double amount = 0;
  std::istringstream words(problem->options);
  words >> mode >> amount;
  (mode == "spin" ? spin_seconds : slow_percent) = amount;
  const std::set<int64_t> only(std::istream_iterator<int64_t>(words), {});
  if (!only.empty() && !only.contains(problem->m)) return "left out on purpose";
  const bool plain =
      problem->dtype == KB_F32 && problem->batch == 1 && problem->epilogue_steps == 0;
  return plain ? nullptr : "plain f32 only";
}

const char* prepare(const kb_problem*, kb_prepared*) {
  constexpr int kReadings = 100;
  clock_seconds = 1;
  for (int attempt = 0; attempt < 20; ++attempt) {
    const double start = now();
    for (int i = 1; i < kReadings; ++i) now();
    clock_seconds = std::min(clock_seconds, (now() - start) / kReadings);
  }
  return nullptr;
}

// The order of the additions keeps a compiler from using vectors.
void multiply_in_scalars(const kb_problem& p, const float* a, const float* b, float* c) {
  kb::for_each_on_team(omp_get_max_threads(), p.m, [=](int64_t i, int) {
    for (int64_t j = 0; j < p.n; ++j) {
      float accumulator = 0;
      for (int64_t k = 0; k < p.k; ++k) accumulator += a[i * p.k + k] * b[k * p.n + j];
      c[i * p.n + j] = accumulator;
    }
  });
}

void run(const kb_problem* p, const kb_operands* operands, void*) {
  const auto* const a = static_cast<const float*>(operands->a);
  const auto* const b = static_cast<const float*>(operands->b);
  auto* const c = static_cast<float*>(operands->c);
  const double start = now();
  if (spin_seconds > 0) {
    *c = *a * *b;
    // One reading lies outside the first and last time stamps, and the last overshoots by half of
    // one.
    while (now() < start + spin_seconds - 1.5 * clock_seconds) {
    }
    return;
  }
  if (p->trans_a == 0 && p->trans_b == 0) {
    multiply_in_scalars(*p, a, b, c);
  } else {
    dnnl_sgemm(p->trans_a ? 'T' : 'N', p->trans_b ? 'T' : 'N', p->m, p->n, p->k, 1, a,
               p->trans_a ? p->m : p->k, b, p->trans_b ? p->k : p->n, 0, c, p->n);
  }
  const double end = now();
  owed_seconds += (end - start + clock_seconds) * slow_percent / 100;
  // Paid in amounts that the clock can resolve.
  if (owed_seconds < 40 * clock_seconds) return;
  while (now() < end + owed_seconds - clock_seconds / 2) {
  }
  owed_seconds = 0;
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  static const kb_plugin plugin{KB_PLUGIN_VERSION, "probe", supports, prepare, run, nullptr};
  return &plugin;
}
