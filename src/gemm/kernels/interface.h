#pragma once

#include <cstdint>

#include "gemm/epilogue/steps.h"
#include "support/rounding.h"

// All that the kernels and the code that drives them know of each other. It is plain data with
// the types erased, so that blocking and threading exist once and are compiled for any CPU.
//
// A "word" is what one lane multiplies in one instruction: one f32 or f64, two bf16 or i16, four
// i8. It is as large as a sum. A "line" is a row of op(A) or a column of op(B).
namespace kb::native {

inline constexpr int kCacheLine = 64;
inline constexpr int64_t kPageBytes = 4096;
inline constexpr int kTileRows = 6;
inline constexpr int kMaxTileVectors = 4;

enum class Element { f16, bf16, i8, f32, f64, i32 };

// Internal linkage, like all code that is compiled once per instruction set.
static constexpr int bytes_of(Element element) {
  constexpr int kBytes[] = {2, 2, 1, 4, 8, 4};
  return kBytes[static_cast<int>(element)];
}

// Part of an operand, where the caller stored it.
struct Block {
  const char* data;
  int64_t stride;  // Bytes between lines if `along_k`, else between successive k.
  int64_t lines;
  int64_t depth;
  bool along_k;
};

struct Rows {
  char* data;
  int64_t stride;
};

// Memory that a kernel asks for while it computes, a few cache lines at a time.
struct Lookahead {
  const char* run;  // `runs` runs of `run_bytes`, `stride` apart
  int64_t stride;
  int64_t run_bytes;
  int64_t runs;
  int64_t offset;
  int64_t burst_bytes;
};

// The rows of a strip, `stride` apart, and the distance to those of the next strip.
template <class Pointer>
struct StripRows {
  Pointer data;
  int64_t stride;
  int64_t next;
};

// Strips of a few rows of A, each times the same panels of B.
struct Strips {
  int64_t count;
  int64_t panels;
  int64_t steps;
  int64_t tail_bytes;  // Of each row of A, after the last whole step.
  StripRows<const char*> a;
  const char* b;
  int64_t next_panel;
  int64_t a_step;  // Wide tiles take any distance between steps, and so any layout of words.
  int64_t b_step;
  StripRows<const char*> earlier;  // Sums to add, or null.
  StripRows<char*> out;
  Element
      result;  // Only wide tiles narrow. The others store whole vectors of sums, or the only sum.
  int64_t last_lanes;  // Columns in a panel's last vector.

  // The commonest epilogues, which wide tiles apply in their registers.
  const char* bias;  // Of the first column, or null.
  bool relu;

  // For each cache line that they finish in a row of A, kernels prefetch one in each of these rows,
  // and move along them by `ahead_step`. For the last `late_steps`, they first move on by `jump`.
  bool prefetches;
  StripRows<const char*> ahead;
  int64_t ahead_step;
  int64_t late_steps;
  int64_t jump;
  Lookahead next_b;
  bool far_sums;  // `earlier` and `out` are not in cache, and a tile lasts long enough to fetch
                  // them.
};

// A few staged rows of A times whole panels of B in place, added to `sums`.
struct AxpyStrip {
  const char* a;
  int64_t a_stride;
  int64_t a_step;
  const char* b;
  int64_t b_stride;
  int64_t steps;
  int64_t spacing;  // Steps are this many words apart along K, and as many sweeps fill the gaps.
  int64_t panels;
  Rows sums;
  int64_t corrected_steps;  // Of A, whose offset (see Family) this call takes off the sums.
  const char* ahead;        // Rows to prefetch, moving along them by `ahead_step` for each panel.
  int64_t ahead_step;
};

// Finished sums on their way to C. Their rows can be read in whole vectors.
struct Merge {
  Rows sums;
  Rows c;
  int64_t rows;
  int64_t columns;
  Element result;
  const FusedSteps* epilogue;  // Applied to `sums`, in place.
  const char* bias;            // Of the first column.
};

// Kernels in which `spread` neighbouring lanes share a column of C, each with another k.
struct Tiles {
  int spread;
  void (*pack)(const Block& b, char* panels);
  void (*multiply[kTileRows][kMaxTileVectors])(Strips&);  // [rows - 1][vectors - 1], with gaps
};

// Everything for one operand type on one instruction set.
struct Family {
  const char* name;
  Element operand;
  int element_bytes;
  int word_bytes;
  int word_depth;  // Elements in a word.
  int lanes;
  int tile_vectors;
  int axpy_vectors;
  bool masks;   // Part of a vector is loaded or stored as quickly as a whole one.
  bool plain;   // Each element is a word, so operands can be read in place in any layout.
  bool widens;  // Words hold wider elements than the operands do.
  bool offset;  // The instruction takes one operand unsigned, and panels begin with a correction.

  Tiles wide;    // Spread 1. Reads A as words.
  Tiles skinny;  // A panel yields one vector. Reads A as stored. Absent if it would equal `dot`.
  Tiles dot;     // A vector yields one column. Reads A as stored.
  void (*axpy[kTileRows])(const AxpyStrip&);  // [rows - 1], with gaps

  // Writes each line as a row of words, padded with zeros to whole vectors.
  void (*stage)(const Block& a, Rows words, bool make_unsigned);
  // For lines that lie side by side, and stay so: writes a row of words for each step. It may write
  // a cache line past the last row.
  void (*stage_steps)(const Block& a, Rows words, bool make_unsigned);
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

}  // namespace kb::native
