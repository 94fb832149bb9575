/* The interface between kernel-bench and a GEMM kernel of your own, in C99 or C++.
 *
 * Build a shared object that defines kb_get_plugin(), then run
 *     kernel-bench --backend onednn --backend plugin:lib=./mine.so
 *
 * Later versions only append fields, and go on loading plug-ins built with this header. */
#ifndef KERNEL_BENCH_PLUGIN_H
#define KERNEL_BENCH_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KB_PLUGIN_VERSION 1

/* f16 and bf16 sum in f32, and i8 in i32. A result has the operands' type (rounded to nearest
 * even; for i8, the low 8 bits) or that of the sums. */
typedef enum { KB_F16, KB_BF16, KB_I8, KB_F32, KB_F64, KB_I32 } kb_dtype;

/* Functions of a finished sum x, applied in order before it is narrowed. */
typedef enum {
  KB_BIAS,      /* x + bias[column] */
  KB_RELU,      /* max(x, 0) */
  KB_GELU,      /* x (1 + erf(x / sqrt 2)) / 2 */
  KB_RELU3,     /* 0 below 0, x^3 / 3 up to 1, x - 2/3 above */
  KB_POW,       /* |x| ^ parameter */
  KB_REQUANTIZE /* x * parameter in f32, rounded to nearest even, saturated to i8 */
} kb_function;

typedef struct {
  kb_function function;
  double parameter;
} kb_step;

typedef void (*kb_task)(void* context, int thread, int threads);

/* `batch` row-major products C[m,n] = op(A) op(B), one after another without padding.
 * It stays valid and unchanged from supports() to release(). */
typedef struct {
  int64_t m, n, k, batch;
  kb_dtype dtype;  /* Of A and B. */
  kb_dtype result; /* Of C. */
  int trans_a;     /* If not 0, A is stored as k x m. */
  int trans_b;     /* If not 0, B is stored as n x k. */
  int threads;     /* The process has this many CPUs. */
  int epilogue_steps;
  const kb_step* epilogue;
  const char* options; /* The text of plugin:options=..., or "". */
  /* Runs `task` once on each of `threads` pinned threads and waits for all. You may use OpenMP or
   * threads of your own instead. */
  void (*parallel)(kb_task task, void* context);
} kb_problem;

/* 64-byte aligned. C holds rubbish before each call: write all of it, and nothing else. */
typedef struct {
  const void* a;
  const void* b;
  void* c;
  const void* bias; /* With KB_BIAS: n values of the sums' type, the same for every product. */
} kb_operands;

/* Zeroed before prepare(), which may set any of it. */
typedef struct {
  void* state;      /* Passed to run() and release(). */
  const char* name; /* For the `kernel` column, in place of the plug-in's name. */
  /* What an approximate epilogue function may be off by, times max(1, |exact value|). */
  double epilogue_tolerance;
} kb_prepared;

typedef struct {
  int version; /* KB_PLUGIN_VERSION */
  const char* name;
  /* NULL if you can do the problem; otherwise why not, for the note of a skipped row. */
  const char* (*supports)(const kb_problem* problem);
  /* Optional, and not timed: plan and allocate. NULL on success, otherwise what went wrong. */
  const char* (*prepare)(const kb_problem* problem, kb_prepared* prepared);
  /* The timed call. The operands may differ from one call to the next: keep nothing of them. */
  void (*run)(const kb_problem* problem, const kb_operands* operands, void* state);
  /* Optional: undoes a successful prepare(). */
  void (*release)(void* state);
} kb_plugin;

__attribute__((visibility("default"))) const kb_plugin* kb_get_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
