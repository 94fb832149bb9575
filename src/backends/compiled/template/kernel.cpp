// The built-in source of the `compiled` backend: a tiled GEMM in plain C++, which leaves
// vectorising to the compiler. It is compiled at run time, with the KB_ macros set for one problem.
#include <kernel_bench/functions.h>
#include <kernel_bench/half.h>
#include <kernel_bench/plugin.h>
#include <stdlib.h>

namespace {

template <class StoredType, class SumType = StoredType>
struct Plain {
  using Stored = StoredType;
  using Sum = SumType;
  static Sum widen(Stored value) { return value; }
  static Stored narrow(Sum value) { return static_cast<Stored>(value); }
};

template <auto from_bits, auto to_bits>
struct Half : Plain<uint16_t, float> {
  static float widen(uint16_t value) { return from_bits(value); }
  static uint16_t narrow(float value) { return to_bits(value); }
};

// clang-format off
template <kb_dtype> struct Type;
template <> struct Type<KB_F16> : Half<kb::f32_from_f16, kb::f16_from_f32> {};
template <> struct Type<KB_BF16> : Half<kb::f32_from_bf16, kb::bf16_from_f32> {};
template <> struct Type<KB_I8> : Plain<int8_t, int32_t> {};
template <> struct Type<KB_F32> : Plain<float> {};
template <> struct Type<KB_F64> : Plain<double> {};
template <> struct Type<KB_I32> : Plain<int32_t> {};
// clang-format on

using Operand = Type<KB_DTYPE>;
using Result = Type<KB_RESULT>;
using Sum = Operand::Sum;

constexpr long least(long a, long b) { return a < b ? a : b; }
constexpr long parts_of(long size, long part) { return (size + part - 1) / part; }

// A tile of sums stays in registers, a row of tiles in L1, and a block of B in L2.
#if defined(__AVX512F__)
constexpr long kTileBytes = 128;
#elif defined(__AVX__) || defined(__aarch64__)
constexpr long kTileBytes = 64;
#else
constexpr long kTileBytes = 32;
#endif
constexpr long kTileRows = least(6, KB_M);
constexpr long kTileColumns = kTileBytes / sizeof(Sum);
constexpr long kBlockRows = 64 * kTileRows;
constexpr long kBlockColumns = 2048 / sizeof(Sum);
constexpr long kDepth = parts_of(KB_K, parts_of(KB_K, 256));

constexpr kb::FusedSteps kEpilogue = KB_EPILOGUE;

struct alignas(64) Workspace {
  Sum b[kBlockColumns / kTileColumns][kDepth][kTileColumns];
  Sum sums[kDepth < KB_K ? kBlockRows : kTileRows][kBlockColumns];
  Sum a[kTileRows][kDepth];
};

// Where a block lies in C.
struct Block {
  long top, rows, left, columns;
};

// Packing widens the operands, and pads them to whole tiles.
void pack_a(const Operand::Stored* __restrict a, long top, long first, long depth, Workspace& to) {
  for (long i = 0; i < kTileRows; ++i) {
    const long row = least(top + i, KB_M - 1);
    for (long l = 0; l < depth; ++l) {
      to.a[i][l] =
          Operand::widen(a[KB_TRANS_A ? (first + l) * KB_M + row : row * KB_K + first + l]);
    }
  }
}

void pack_b(const Operand::Stored* __restrict b, Block block, long first, long depth,
            Workspace& to) {
  for (long tile = 0; tile * kTileColumns < block.columns; ++tile) {
    const long left = block.left + tile * kTileColumns;
    const long width = KB_N % kTileColumns == 0 ? kTileColumns : least(kTileColumns, KB_N - left);
    for (long l = 0; l < depth; ++l) {
      for (long j = 0; j < width; ++j) {
        to.b[tile][l][j] = Operand::widen(
            b[KB_TRANS_B ? (left + j) * KB_K + first + l : (first + l) * KB_N + left + j]);
      }
      for (long j = width; j < kTileColumns; ++j) to.b[tile][l][j] = 0;
    }
  }
}

// A tile lives in registers only if its loops are unrolled, and is fast only if vectorised along
// its rows. Left alone, both compilers may vectorise along K instead. Clang must be told not to;
// GCC does not if the loop over a row is still a loop when its vectoriser looks.
#define EACH_ROW(i) _Pragma("GCC unroll 6") for (long i = 0; i < kTileRows; ++i)
#ifdef __clang__
#define EACH_COLUMN(j) _Pragma("unroll") for (long j = 0; j < kTileColumns; ++j)
#define EACH_DEPTH(l) _Pragma("clang loop vectorize(disable)") for (long l = 0; l < depth; ++l)
#else
constexpr int kHalfRow = kTileColumns / 2;
#define EACH_COLUMN(j) _Pragma("GCC unroll kHalfRow") for (long j = 0; j < kTileColumns; ++j)
#define EACH_DEPTH(l) for (long l = 0; l < depth; ++l)
#endif

template <bool kIsFirst>
[[gnu::noinline]] void multiply_tile(const Sum* __restrict a, const Sum* __restrict b, long depth,
                                     Sum* __restrict sums) {
  Sum tile[kTileRows][kTileColumns];
  EACH_ROW(i) {
    EACH_COLUMN(j) { tile[i][j] = kIsFirst ? 0 : sums[i * kBlockColumns + j]; }
  }
  EACH_DEPTH(l) {
    EACH_ROW(i) {
      EACH_COLUMN(j) { tile[i][j] += a[i * kDepth + l] * b[l * kTileColumns + j]; }
    }
  }
  EACH_ROW(i) {
    EACH_COLUMN(j) { sums[i * kBlockColumns + j] = tile[i][j]; }
  }
}

template <int kStep = 0>
[[gnu::always_inline]] inline Sum epilogue(Sum x, const Sum* bias, long column) {
  if constexpr (kStep == kEpilogue.count) {
    return x;
  } else {
    constexpr kb::FusedStep step = kEpilogue.steps[kStep];
    x = kb::apply_step(step, x, step.function == kb::FusedFunction::bias ? bias[column] : 0);
    return epilogue<kStep + 1>(x, bias, column);
  }
}

void finish_row(const Sum* __restrict sums, const Sum* __restrict bias, Block block,
                Result::Stored* __restrict row) {
  for (long j = 0; j < block.columns; ++j) {
    row[block.left + j] = Result::narrow(epilogue(sums[j], bias, block.left + j));
  }
}

void multiply_block(const kb_operands& operands, long product, Block block, Workspace& space) {
  const auto* a = static_cast<const Operand::Stored*>(operands.a) + product * KB_M * KB_K;
  const auto* b = static_cast<const Operand::Stored*>(operands.b) + product * KB_K * KB_N;
  auto* c = static_cast<Result::Stored*>(operands.c) + (product * KB_M + block.top) * KB_N;
  for (long first = 0; first < KB_K; first += kDepth) {
    const long depth = KB_K % kDepth == 0 ? kDepth : least(kDepth, KB_K - first);
    pack_b(b, block, first, depth, space);
    for (long top = 0; top < block.rows; top += kTileRows) {
      pack_a(a, block.top + top, first, depth, space);
      auto* sums = &space.sums[kDepth < KB_K ? top : 0];
      for (long j = 0; j < block.columns; j += kTileColumns) {
        (first == 0 ? multiply_tile<true> : multiply_tile<false>)(space.a[0],
                                                                  space.b[j / kTileColumns][0],
                                                                  depth, sums[0] + j);
      }
      if (first + depth < KB_K) continue;
      for (long i = 0; i < least(kTileRows, block.rows - top); ++i) {
        finish_row(sums[i], static_cast<const Sum*>(operands.bias), block, c + (top + i) * KB_N);
      }
    }
  }
}

struct Job {
  const kb_operands* operands;
  Workspace* spaces;
};

void multiply_share(void* context, int thread, int threads) {
  const Job& job = *static_cast<Job*>(context);
  // Blocks are made smaller until the threads have equal shares, or many blocks each.
  long down = parts_of(KB_M, kBlockRows);
  long across = parts_of(KB_N, kBlockColumns);
  while (KB_BATCH * down * across % threads != 0 && KB_BATCH * down * across < 8 * threads) {
    ++(KB_M / down > KB_N / across ? down : across);
  }
  const long rows = parts_of(parts_of(KB_M, down), kTileRows) * kTileRows;
  const long columns = parts_of(parts_of(KB_N, across), kTileColumns) * kTileColumns;
  for (long index = thread; index < KB_BATCH * down * across; index += threads) {
    const long top = index % down * rows;
    const long left = index / down % across * columns;
    if (top >= KB_M || left >= KB_N) continue;
    multiply_block(*job.operands, index / (down * across),
                   {top, least(rows, KB_M - top), left, least(columns, KB_N - left)},
                   job.spaces[thread]);
  }
}

const char* supports(const kb_problem* /*problem*/) { return nullptr; }

const char* prepare(const kb_problem* problem, kb_prepared* prepared) {
  prepared->state = aligned_alloc(alignof(Workspace), problem->threads * sizeof(Workspace));
  return prepared->state != nullptr ? nullptr : "out of memory";
}

void run(const kb_problem* problem, const kb_operands* operands, void* state) {
  constexpr double kWorthThreads = 1e5;  // Products; fewer are done before the threads have met.
  Job job = {operands, static_cast<Workspace*>(state)};
  if (1.0 * KB_BATCH * KB_M * KB_N * KB_K < kWorthThreads) return multiply_share(&job, 0, 1);
  problem->parallel(multiply_share, &job);
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "tiled", supports, prepare, run, free};
  return &plugin;
}
