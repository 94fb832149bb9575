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

#define KB_PLUGIN_VERSION 2

/* What a problem may need beyond the plain product. A plug-in is given only those problems whose
 * features it lists in kb_plugin.features, so it may ignore the fields of all others. */
typedef enum {
  KB_FEATURE_PACKED_WEIGHTS = 1 << 0,     /* weights; see pack() */
  KB_FEATURE_LEADING_DIMENSIONS = 1 << 1, /* lda, ldb, ldc, and the strides that follow */
  KB_FEATURE_ALPHA_AND_BETA = 1 << 2,     /* alpha, beta */
  KB_FEATURE_BROADCAST = 1 << 3,          /* A stride_a or stride_b of 0 in a batch */
  KB_FEATURE_GROUPS = 1 << 4,             /* groups, group_rows */
  KB_FEATURE_U8 = 1 << 5,                 /* KB_U8 */
  KB_FEATURE_FP8 = 1 << 6                 /* The four KB_F8 types */
} kb_feature;

/* The accumulator is f32 for f16, bf16 and fp8, and i32 for i8 and u8. A result has B's type
 * (rounded to nearest even; for i8, the low 8 bits) or the accumulator's. */
typedef enum {
  KB_F16,
  KB_BF16,
  KB_I8,
  KB_F32,
  KB_F64,
  KB_I32,
  KB_U8, /* Of A alone: B is then i8. */
  KB_F8E4M3,
  KB_F8E5M2,
  KB_F8E4M3FNUZ,
  KB_F8E5M2FNUZ
} kb_dtype;

/* Which operand is constant, and so may be packed before the timing. */
typedef enum { KB_WEIGHTS_NONE, KB_WEIGHTS_IN_A, KB_WEIGHTS_IN_B } kb_weights;

/* Functions of a finished accumulator x, applied in order before it is narrowed. */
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

/* `batch` row-major products C[m,n] = alpha op(A) op(B) + beta C, each followed by the epilogue.
 * It stays valid and unchanged from supports() to release(). */
typedef struct {
  int64_t m, n, k, batch;
  kb_dtype dtype;  /* Of A, and of B unless it is KB_U8. */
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

  /* From version 2. They are set for a plain product too. */
  kb_dtype dtype_b;
  kb_weights weights;
  /* Elements from one stored row to the next. Neither use nor change the padding between rows. */
  int64_t lda, ldb, ldc;
  /* Elements from one matrix to the next; 0 for an operand that has only one. */
  int64_t stride_a, stride_b, stride_c;
  /* Applied in the accumulator's type. For integers they are whole, and everything wraps around. */
  double alpha, beta;
  /* If `groups` is not 0, the batch is 1, and the m rows of A and C are split into runs of
   * group_rows[g] rows. Run g is multiplied by matrix g of B. An empty run has a matrix too. */
  int64_t groups;
  const int64_t* group_rows;
} kb_problem;

/* 64-byte aligned. Write all of C, and nothing else. With a beta of 0, it holds rubbish before. */
typedef struct {
  const void* a;
  const void* b;
  void* c;
  const void*
      bias; /* With KB_BIAS: n values of the accumulator's type, the same for every product. */
} kb_operands;

/* Zeroed before prepare(), which may set any of it. */
typedef struct {
  void* state;      /* Passed to pack(), run() and release(). */
  const char* name; /* For the `kernel` column, in place of the plug-in's name. */
  /* What an approximate epilogue function may be off by, times max(1, |exact value|). */
  double epilogue_tolerance;

  /* From version 2. The size of what pack() writes; 0 to get the weights as they are. */
  int64_t packed_bytes;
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

  /* From version 2. */
  uint64_t features; /* kb_feature values, joined by |. */
  /* Optional, and not timed: writes all matrices of the constant operand to `packed`, in a layout
   * of your choice. run() then gets `packed`, which is 64-byte aligned, in that operand's place.
   * It is called for each copy of the weights and after each change, so keep nothing in `state`. */
  void (*pack)(const kb_problem* problem, const void* weights, void* packed, void* state);
} kb_plugin;

__attribute__((visibility("default"))) const kb_plugin* kb_get_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
