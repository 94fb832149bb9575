#pragma once

#include <cstdint>

#include "formats/dtype.h"
#include "gemm/epilogue/steps.h"
#include "support/rounding.h"

// All that the micro-kernels and the loops around them know of each other. It is plain data with
// the types erased, so that blocking and threading exist once and are compiled for any CPU.
//
// A "word" is what one lane multiplies in one instruction: one f32 or f64, two bf16 or i16, four
// i8. It is as large as an accumulator. A "line" is a row of op(A) or a column of op(B).
namespace kb::gemm {

inline constexpr int kCacheLine = 64;
inline constexpr int64_t kPageBytes = 4096;

// An instruction may want one operand's bytes signed, or unsigned, when they are not. Flipping
// their top bits offsets them by 128, and the product is corrected for that.
enum class Offset { none, to_unsigned, to_signed };
inline constexpr uint32_t kTopBits = 0x80808080;

// Part of an operand, where the caller stored it.
struct Block {
  const char* data;
  int64_t stride;  // Bytes between lines if `along_k`, else between successive k.
  int64_t lines;
  int64_t depth;
  bool along_k;
  Dtype type;
};

struct Rows {
  char* data;
  int64_t stride;
};

// The rows of a strip, `stride` apart, and the distance to those of the next strip.
template <class Pointer>
struct StripRows {
  Pointer data;
  int64_t stride;
  int64_t next;
};

// How finished accumulators x become results: epilogue(alpha x + beta C).
struct Update {
  double alpha = 1;
  double beta = 0;
  FusedSteps epilogue = {};
};

// Where a tile's accumulators go.
struct TileOutput {
  StripRows<const char*> addend;  // Accumulators to add first, or null.
  StripRows<char*> rows;
  // The rest is for tiles of spread 1. Others store whole vectors of accumulators, or the only one.
  Dtype type;
  int64_t last_lanes;     // Columns in a panel's last vector.
  const Update* scaling;  // For its alpha and beta, or null.
  const char* bias;       // Of the first column, or null.
  bool relu;
};

// Memory that is prefetched a few cache lines at a time: `runs` runs of `run_bytes`, `stride`
// apart.
struct Lookahead {
  const char* run;
  int64_t stride;
  int64_t run_bytes;
  int64_t runs;
  int64_t offset;
  int64_t burst_bytes;
};

// What tiles prefetch. See prefetch.h for who reads which.
struct TilePrefetches {
  // For each cache line of A that is finished: one in each of these rows, which then move on by
  // `step`, and a burst of `next_b`. The last `late_steps` prefetch `jump` further on.
  struct {
    bool enabled;
    StripRows<const char*> rows;
    int64_t step;
    int64_t late_steps;
    int64_t jump;
    Lookahead next_b;
  } by_line;
  // At each step: from `next` on, which then moves on by `step`; unless that is 0.
  struct {
    const char* next;
    int64_t step;
  } by_step;
  // Before each tile: its addend, and `panel_bytes` of these rows unless they are null.
  struct {
    bool enabled;
    StripRows<const char*> rows;
    int64_t panel_bytes;
  } output;
};

// Strips of a few rows of A, each times the same panels of B.
struct TileCall {
  int64_t strips;
  int64_t panels;
  int64_t steps;
  int64_t tail_bytes;  // Of each row of A, after the last whole step.
  StripRows<const char*> a;
  const char* b;
  int64_t next_panel;
  int64_t a_step;  // Wide tiles take any distance between steps, and so any layout of words.
  int64_t b_step;
  Dtype stored;     // The type of the operand that is converted in registers, if one is.
  uint32_t offset;  // kTopBits or 0, for an A that is read as stored.
  TileOutput output;
  TilePrefetches prefetch;
};

// A few packed rows of A times whole panels of B in place, added to `accumulators`.
struct AxpyCall {
  const char* a;
  int64_t a_stride;
  int64_t a_step;
  const char* b;
  int64_t b_stride;
  Dtype stored;     // B's type.
  uint32_t offset;  // kTopBits or 0, for B.
  int64_t steps;
  int64_t spacing;  // Steps are this many words apart along K, and as many passes fill the gaps.
  int64_t panels;
  Rows accumulators;
  int64_t corrected_steps;  // Of A, for which this call corrects B's offset.
  const char* ahead;        // Rows to prefetch, moving along them by `ahead_step` for each panel.
  int64_t ahead_step;
};

// Finished accumulators on their way to C. Their rows can be read and written in whole vectors.
struct Merge {
  Rows accumulators;
  Rows c;
  int64_t rows;
  int64_t columns;
  Dtype result;
  const Update* update;
  const char* bias;  // Of the first column.
};

// A micro-kernel multiplies up to MR rows of A by a panel of NR columns of B, KR of K at a step.
struct MicroKernel {
  static constexpr int kMaxMr = 12;
  static constexpr int kMaxVectors = 4;

  int mr;  // 0 where a family lacks this kernel.
  int nr;
  int kr;
  int vectors;        // Of B, in a step.
  int least_columns;  // A narrower panel is padded to a multiple of this.
  unsigned heights;   // Bit h is set if there is code for strips of h rows.
  bool (*accepts)(Dtype a, Dtype b);
};

// It keeps a tile of accumulators in registers along all of K.
struct TileKernel : MicroKernel {
  int spread;  // So many neighbouring lanes share a column of C, each with another k.
  void (*pack_b)(const Block& b, uint32_t offset_of_a, char* panels);
  void (*multiply[kMaxMr][kMaxVectors])(TileCall&);  // [rows - 1][vectors - 1], with gaps
};

// It goes along a few rows of B, and keeps the accumulators in cache.
struct AxpyKernel : MicroKernel {
  void (*multiply[kMaxMr])(const AxpyCall&);  // [rows - 1]
};

// Everything for one way of multiplying, on one instruction set.
struct Family {
  const char* name;
  int element_bytes;
  int word_bytes;
  int word_depth;  // Elements in a word.
  int lanes;
  bool masks;     // Part of a vector is loaded or stored as quickly as a whole one.
  bool plain;     // Each element is a word, so operands can be read in place in any layout.
  bool widens;    // Words hold wider elements than the operands do.
  Offset offset;  // Of A in tiles, whose packed panels begin with the correction; of B in axpy.

  TileKernel wide;           // Spread 1. Reads words.
  TileKernel skinny;         // A panel yields one vector. Reads A as stored.
  TileKernel dot;            // A vector yields one column. Reads A as stored.
  TileKernel prepacked;      // Spread 1. Reads B as stored, but laid out in whole panels.
  TileKernel prepacked_low;  // The same, with fewer rows and more columns.
  AxpyKernel axpy;

  // Writes each line as a row of words, padded with zeros to whole vectors.
  void (*pack_a)(const Block& a, uint32_t offset, Rows words);
  // For lines that lie side by side, and stay so: writes a row of words for each step. It may write
  // a cache line past the last row.
  void (*pack_a_by_step)(const Block& a, uint32_t offset, Rows words);
  // These two work in whole squares or vectors, for which both sides must have room.
  void (*transpose)(Rows from, int64_t rows, int64_t columns, Rows to);
  void (*add)(const char* from, int64_t vectors, char* to);
  void (*merge)(const Merge&);

  // Multiplies in registers alone, and returns the number of instructions.
  int64_t (*spin)(int64_t rounds);
};

// What each file in isa/ exports.
struct KernelTable {
  const Family* families;
  int count;
  void (*read)(const char* data, int64_t bytes, bool prefetch);  // As fast as memory allows.
};

}  // namespace kb::gemm
