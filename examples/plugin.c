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
  if (p->weights == KB_WEIGHTS_IN_B) {
    prepared->packed_bytes = sizeof(float) * p->k * ((p->n + WIDTH - 1) / WIDTH * WIDTH);
  }
  prepared->state = malloc(sizeof(float) * p->threads * p->k * WIDTH);
  return prepared->state != NULL ? NULL : "out of memory";
}

/* Copies the WIDTH columns of B that start at `left`, with zeros for those past the last. */
static const float* pack_panel(const kb_problem* p, const float* b, int64_t left, float* panel) {
  for (int64_t l = 0; l < p->k; ++l) {
    for (int64_t j = 0; j < WIDTH; ++j) {
      const int64_t index = p->trans_b ? (left + j) * p->ldb + l : l * p->ldb + left + j;
      panel[l * WIDTH + j] = left + j < p->n ? b[index] : 0;
    }
  }
  return panel;
}

/* A constant B has all its panels packed before the timing. */
static void pack(const kb_problem* p, const void* weights, void* packed, void* state) {
  (void)state;
  for (int64_t left = 0; left < p->n; left += WIDTH) {
    pack_panel(p, weights, left, (float*)packed + left * p->k);
  }
}

/* Each thread takes its share of the panels of WIDTH columns. */
static void multiply_panels(void* context, int thread, int threads) {
  const job* work = context;
  const kb_problem* p = work->problem;
  const int64_t m = p->m, n = p->n, k = p->k;
  const float alpha = p->alpha, beta = p->beta;
  const float* a = work->operands->a;
  const float* b = work->operands->b;

  for (int64_t left = thread * WIDTH; left < n; left += threads * WIDTH) {
    const int64_t width = n - left < WIDTH ? n - left : WIDTH;
    const float* panel = p->weights == KB_WEIGHTS_IN_B
                             ? b + left * k
                             : pack_panel(p, b, left, work->panels + thread * k * WIDTH);
    for (int64_t i = 0; i < m; ++i) {
      float acc[WIDTH] = {0};
      for (int64_t l = 0; l < k; ++l) {
        const float factor = a[p->trans_a ? l * p->lda + i : i * p->lda + l];
#pragma GCC unroll 8 /* So that the accumulators stay in registers. */
        for (int j = 0; j < WIDTH; ++j) acc[j] += factor * panel[l * WIDTH + j];
      }
      float* c = (float*)work->operands->c + i * p->ldc + left;
      for (int64_t j = 0; j < width; ++j) c[j] = alpha * acc[j] + (beta != 0 ? beta * c[j] : 0);
    }
  }
}

static void run(const kb_problem* problem, const kb_operands* operands, void* state) {
  job work = {problem, operands, state};
  problem->parallel(multiply_panels, &work);
}

const kb_plugin* kb_get_plugin(void) {
  static const kb_plugin plugin = {
      .version = KB_PLUGIN_VERSION,
      .name = "example",
      .supports = supports,
      .prepare = prepare,
      .run = run,
      .release = free,
      .features =
          KB_FEATURE_PACKED_WEIGHTS | KB_FEATURE_LEADING_DIMENSIONS | KB_FEATURE_ALPHA_AND_BETA,
      .pack = pack,
  };
  return &plugin;
}
