// The built-in source of the `compiled` backend: a tiled GEMM in plain C++, which leaves
// vectorising to the compiler. It is compiled at run time, with the KB_ macros set for one problem.
#include <kernel_bench/fp8.h>
#include <kernel_bench/functions.h>
#include <kernel_bench/half.h>
#include <kernel_bench/plugin.h>
#include <stdlib.h>

namespace {

template <class StoredType, class AccumulatorType = StoredType>
struct Plain {
  using Stored = StoredType;
  using Accumulator = AccumulatorType;
  static Accumulator widen(Stored value) { return value; }
  static Stored narrow(Accumulator value) { return static_cast<Stored>(value); }
};

template <class Bits, auto from_bits, auto to_bits>
struct Encoded : Plain<Bits, float> {
  static float widen(Bits value) { return from_bits(value); }
  static Bits narrow(float value) { return to_bits(value); }
};

template <class Format>
using Byte = Encoded<uint8_t, Format::widen, Format::narrow>;

// clang-format off
template <kb_dtype> struct Type;
template <> struct Type<KB_F16> : Encoded<uint16_t, kb::f32_from_f16, kb::f16_from_f32> {};
template <> struct Type<KB_BF16> : Encoded<uint16_t, kb::f32_from_bf16, kb::bf16_from_f32> {};
template <> struct Type<KB_I8> : Plain<int8_t, int32_t> {};
template <> struct Type<KB_F32> : Plain<float> {};
template <> struct Type<KB_F64> : Plain<double> {};
template <> struct Type<KB_I32> : Plain<int32_t> {};
template <> struct Type<KB_U8> : Plain<uint8_t, int32_t> {};
template <> struct Type<KB_F8E4M3> : Byte<kb::F8e4m3> {};
template <> struct Type<KB_F8E5M2> : Byte<kb::F8e5m2> {};
template <> struct Type<KB_F8E4M3FNUZ> : Byte<kb::F8e4m3fnuz> {};
template <> struct Type<KB_F8E5M2FNUZ> : Byte<kb::F8e5m2fnuz> {};
// clang-format on

using A = Type<KB_DTYPE>;
using B = Type<KB_DTYPE_B>;
using Result = Type<KB_RESULT>;
using Accumulator = A::Accumulator;

constexpr long least(long a, long b) { return a < b ? a : b; }
constexpr long parts_of(long size, long part) { return (size + part - 1) / part; }

// A tile of accumulators stays in registers, a row of tiles in L1, and a block of B in L2.
#if defined(__AVX512F__)
constexpr long kTileBytes = 128;
#elif defined(__AVX__) || defined(__aarch64__)
constexpr long kTileBytes = 64;
#else
constexpr long kTileBytes = 32;
#endif
constexpr long kTileRows = least(6, KB_M);
constexpr long kTileColumns = kTileBytes / sizeof(Accumulator);
constexpr long kBlockRows = 64 * kTileRows;
constexpr long kBlockColumns = 2048 / sizeof(Accumulator);
constexpr long kDepth = parts_of(KB_K, parts_of(KB_K, 256));

constexpr kb::FusedSteps kEpilogue = KB_EPILOGUE;

struct alignas(64) Workspace {
  Accumulator b[kBlockColumns / kTileColumns][kDepth][kTileColumns];
  Accumulator acc[kDepth < KB_K ? kBlockRows : kTileRows][kBlockColumns];
  Accumulator a[kTileRows][kDepth];
};

// Where a block lies in C.
struct Block {
  long top, rows, left, columns;
};

// Packing widens the operands, and pads them to whole tiles.
void pack_a(const A::Stored* __restrict a, long top, long first, long depth, Workspace& to) {
  for (long i = 0; i < kTileRows; ++i) {
    const long row = least(top + i, KB_M - 1);
    for (long l = 0; l < depth; ++l) {
      to.a[i][l] = A::widen(a[KB_TRANS_A ? (first + l) * KB_LDA + row : row * KB_LDA + first + l]);
    }
  }
}

void pack_b(const B::Stored* __restrict b, Block block, long first, long depth, Workspace& to) {
  for (long tile = 0; tile * kTileColumns < block.columns; ++tile) {
    const long left = block.left + tile * kTileColumns;
    const long width = KB_N % kTileColumns == 0 ? kTileColumns : least(kTileColumns, KB_N - left);
    for (long l = 0; l < depth; ++l) {
      for (long j = 0; j < width; ++j) {
        to.b[tile][l][j] = B::widen(
            b[KB_TRANS_B ? (left + j) * KB_LDB + first + l : (first + l) * KB_LDB + left + j]);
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
[[gnu::noinline]] void multiply_tile(const Accumulator* __restrict a,
                                     const Accumulator* __restrict b, long depth,
                                     Accumulator* __restrict acc) {
  Accumulator tile[kTileRows][kTileColumns];
  EACH_ROW(i) {
    EACH_COLUMN(j) { tile[i][j] = kIsFirst ? 0 : acc[i * kBlockColumns + j]; }
  }
  EACH_DEPTH(l) {
    EACH_ROW(i) {
      EACH_COLUMN(j) { tile[i][j] += a[i * kDepth + l] * b[l * kTileColumns + j]; }
    }
  }
  EACH_ROW(i) {
    EACH_COLUMN(j) { acc[i * kBlockColumns + j] = tile[i][j]; }
  }
}

template <int kStep = 0>
[[gnu::always_inline]] inline Accumulator epilogue(Accumulator x, const Accumulator* bias,
                                                   long column) {
  if constexpr (kStep == kEpilogue.count) {
    return x;
  } else {
    constexpr kb::FusedStep step = kEpilogue.steps[kStep];
    x = kb::apply_step(step, x, step.function == kb::FusedFunction::bias ? bias[column] : 0);
    return epilogue<kStep + 1>(x, bias, column);
  }
}

// Integers wrap around.
[[maybe_unused]] int32_t times(int32_t factor, int32_t x) { return unsigned(factor) * unsigned(x); }
[[maybe_unused]] int32_t plus(int32_t x, int32_t y) { return unsigned(x) + unsigned(y); }
auto times(auto factor, auto x) { return factor * x; }
auto plus(auto x, auto y) { return x + y; }

void finish_row(const Accumulator* __restrict acc, const Accumulator* __restrict bias, Block block,
                Result::Stored* __restrict row) {
  for (long j = 0; j < block.columns; ++j) {
    Accumulator x = times(Accumulator(KB_ALPHA), acc[j]);
    if (KB_BETA != 0) x = plus(x, times(Accumulator(KB_BETA), Result::widen(row[block.left + j])));
    row[block.left + j] = Result::narrow(epilogue(x, bias, block.left + j));
  }
}

void multiply_block(const kb_operands& operands, long product, Block block, Workspace& space) {
  const auto* a = static_cast<const A::Stored*>(operands.a) + product * KB_STRIDE_A;
  const auto* b = static_cast<const B::Stored*>(operands.b) + product * KB_STRIDE_B;
  auto* c = static_cast<Result::Stored*>(operands.c) + product * KB_STRIDE_C + block.top * KB_LDC;
  for (long first = 0; first < KB_K; first += kDepth) {
    const long depth = KB_K % kDepth == 0 ? kDepth : least(kDepth, KB_K - first);
    pack_b(b, block, first, depth, space);
    for (long top = 0; top < block.rows; top += kTileRows) {
      pack_a(a, block.top + top, first, depth, space);
      auto* acc = &space.acc[kDepth < KB_K ? top : 0];
      for (long j = 0; j < block.columns; j += kTileColumns) {
        (first == 0 ? multiply_tile<true> : multiply_tile<false>)(space.a[0],
                                                                  space.b[j / kTileColumns][0],
                                                                  depth, acc[0] + j);
      }
      if (first + depth < KB_K) continue;
      for (long i = 0; i < least(kTileRows, block.rows - top); ++i) {
        finish_row(acc[i], static_cast<const Accumulator*>(operands.bias), block,
                   c + (top + i) * KB_LDC);
      }
    }
  }
}

struct Job {
  const int64_t* group_rows;
  const kb_operands* operands;
  Workspace* spaces;
};

// The threads take alternate blocks, through all groups.
void multiply_groups(const Job& job, int thread, int threads) {
  for (long group = 0, end = 0, index = 0; group < KB_GROUPS; ++group) {
    const long start = end;
    end += job.group_rows[group];
    for (long top = start; top < end; top += kBlockRows) {
      for (long left = 0; left < KB_N; left += kBlockColumns) {
        if (index++ % threads != thread) continue;
        multiply_block(*job.operands, group,
                       {top, least(kBlockRows, end - top), left, least(kBlockColumns, KB_N - left)},
                       job.spaces[thread]);
      }
    }
  }
}

void multiply_share(void* context, int thread, int threads) {
  const Job& job = *static_cast<Job*>(context);
  if (KB_GROUPS > 0) return multiply_groups(job, thread, threads);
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
  Job job = {problem->group_rows, operands, static_cast<Workspace*>(state)};
  if (1.0 * KB_BATCH * KB_M * KB_N * KB_K < kWorthThreads) return multiply_share(&job, 0, 1);
  problem->parallel(multiply_share, &job);
}

}  // namespace

const kb_plugin* kb_get_plugin() {
  constexpr uint64_t kFeatures = KB_FEATURE_PACKED_WEIGHTS | KB_FEATURE_LEADING_DIMENSIONS |
                                 KB_FEATURE_ALPHA_AND_BETA | KB_FEATURE_BROADCAST |
                                 KB_FEATURE_GROUPS | KB_FEATURE_U8 | KB_FEATURE_FP8;
  static const kb_plugin plugin = {KB_PLUGIN_VERSION, "tiled", supports, prepare, run, free,
                                   kFeatures,         nullptr};
  return &plugin;
}
