/* An f32 kernel for kernel-bench, to start your own from.
 *
 *     cc -O2 -march=native -shared -fPIC -I include examples/plugin.c -o mine.so
 *     kernel-bench --dtype f32 --shape 256x256x256 --backend onednn --backend plugin:lib=./mine.so
 */
#include <kernel_bench/plugin.h>
#include <stdlib.h>

enum { WIDTH = 64 }; /* Columns of C computed at once, in registers. */

typedef struct {
  const kb_problem* problem;
  const kb_operands* operands;
  float* panels; /* k x WIDTH values for each thread. */
} job;

static const char* supports(const kb_problem* p) {
  if (p->dtype != KB_F32) return "f32 only";
  if (p->batch > 1 || p->epilogue_steps > 0) return "no batches or epilogues";
  return NULL;
}

static const char* prepare(const kb_problem* p, kb_prepared* prepared) {
  prepared->state = malloc(sizeof(float) * p->threads * p->k * WIDTH);
  return prepared->state != NULL ? NULL : "out of memory";
}

/* Each thread takes its share of the panels of WIDTH columns. */
static void multiply_panels(void* context, int thread, int threads) {
  const job* work = context;
  const kb_problem* p = work->problem;
  const int64_t m = p->m, n = p->n, k = p->k;
  const float* a = work->operands->a;
  const float* b = work->operands->b;
  float* c = work->operands->c;
  float* panel = work->panels + thread * k * WIDTH;

  for (int64_t left = thread * WIDTH; left < n; left += threads * WIDTH) {
    const int64_t width = n - left < WIDTH ? n - left : WIDTH;
    for (int64_t l = 0; l < k; ++l) {
      for (int64_t j = 0; j < WIDTH; ++j) {
        const int64_t index = p->trans_b ? (left + j) * k + l : l * n + left + j;
        panel[l * WIDTH + j] = j < width ? b[index] : 0;
      }
    }
    for (int64_t i = 0; i < m; ++i) {
      float sums[WIDTH] = {0};
      for (int64_t l = 0; l < k; ++l) {
        const float factor = a[p->trans_a ? l * m + i : i * k + l];
#pragma GCC unroll 8 /* So that the sums stay in registers. */
        for (int j = 0; j < WIDTH; ++j) sums[j] += factor * panel[l * WIDTH + j];
      }
      for (int64_t j = 0; j < width; ++j) c[i * n + left + j] = sums[j];
    }
  }
}

static void run(const kb_problem* problem, const kb_operands* operands, void* state) {
  job work = {problem, operands, state};
  problem->parallel(multiply_panels, &work);
}

const kb_plugin* kb_get_plugin(void) {
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "example", supports, prepare, run, free};
  return &plugin;
}
