#pragma once

#include "gemm/kernels/pack_a.h"

// Packs lines of an operand as panels. F is the Source that reads it.
namespace kb::gemm {
namespace {

// Where the vectors of a packed block lie. A panel holds, step after step, up to kTileVectors
// vectors side by side; only the last panel can be narrower.
template <class Math>
struct Panels {
  static constexpr int64_t kBytes = Math::Isa::kBytes;
  static constexpr int64_t kWidth = Math::Isa::kTileVectors;
  static constexpr int64_t kHeader = kHasOffset<Math> ? 1 : 0;

  char* data;
  int64_t vectors;
  int64_t steps;
  uint32_t offset_of_a;

  // One vector's place at each step.
  KB_INLINE Rows column(int64_t vector) const {
    const int64_t first = vector / kWidth * kWidth;
    const int64_t stride = least(kWidth, vectors - first) * kBytes;
    return {data + (first * (steps + kHeader) + vector - first) * kBytes + kHeader * stride,
            stride};
  }
};

// A vector's place before its first step holds what its accumulators start from: the correction for
// A's offset.
template <class Math>
KB_INLINE void write_correction(const Excess<Math>& excess, Rows column, bool first) {
  using V = typename Math::V;
  char* header = column.data - column.stride;
  if constexpr (kHasOffset<Math>) store(header, (first ? V{} : load<V>(header)) - excess.total);
}

// Packs lines that lie along K, from the given vector and step on.
template <class F, int Spread>
__attribute__((noinline)) void pack_along(const Block& block, Panels<typename F::Math> panels,
                                          int64_t first_vector, int64_t first_step) {
  using V = typename F::V;
  const F source(block.type);
  constexpr int kLines = F::Math::kLanes / Spread;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  const int64_t line_bytes = block.depth * F::kElementBytes;
  const int64_t stride = block.stride;
  for (int64_t line = 0; line < block.lines; line += kLines) {
    const Rows out = panels.column(first_vector + line / kLines);
    const int64_t lines = block.lines - line;
    int64_t step = first_step;
    Excess<typename F::Math> even, odd;  // Two chains, to keep pace with the packing.
    for (int64_t at = 0; at < line_bytes; at += kChunk, step += kLines) {
      const char* from = block.data + line * stride + at;
      char* to = out.data + step * out.stride;
      V v[kLines];
      if (lines >= kLines && at + kChunk <= line_bytes) {
        KB_UNROLL for (int i = 0; i < kLines; ++i) v[i] = source.words(from + i * stride);
        transpose<Spread * F::Math::kWordBytes>(v);
        KB_UNROLL for (int i = 0; i < kLines; ++i) {
          store(to + i * out.stride, v[i]);
          (i % 2 == 0 ? even : odd).count(v[i], panels.offset_of_a);
        }
        continue;
      }
      KB_UNROLL for (int i = 0; i < kLines; ++i) {
        v[i] = i < lines ? source.words(from + i * stride, line_bytes - at) : V{};
      }
      transpose<Spread * F::Math::kWordBytes>(v);
      KB_UNROLL for (int i = 0; i < kLines; ++i) {
        if (step + i >= panels.steps) break;
        store(to + i * out.stride, v[i]);
        even.count(v[i], panels.offset_of_a);
      }
    }
    even.total += odd.total;
    write_correction(even, out, first_step == 0);
  }
}

// Packs, with a spread of 1, lines that lie side by side. It takes a few k at a time across the
// whole block, so that both the reads and the writes come in runs.
template <class F>
__attribute__((noinline)) void pack_across(const Block block,
                                           const Panels<typename F::Math> panels) {
  using V = typename F::V;
  const F source(block.type);
  constexpr int kDepth = F::Math::kWordDepth;
  constexpr int kWidth = F::Isa::kTileVectors;
  constexpr int kVectors = kDepth > kWidth ? kDepth : kWidth;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  constexpr int64_t kStepsAtOnce = 16 / kDepth;
  const int64_t row_bytes = block.lines * F::kElementBytes;
  const int64_t step_stride = kDepth * block.stride;
  const int64_t panel_bytes = (panels.steps + panels.kHeader) * kWidth * sizeof(V);
  const int64_t whole_vectors = block.lines / (kVectors * F::Math::kLanes) * kVectors;
  const int64_t whole_steps = block.depth / kDepth;
  for (int64_t first = 0; first < panels.steps; first += kStepsAtOnce) {
    const int64_t end = least(first + kStepsAtOnce, panels.steps);
    int64_t vector = 0;
    for (; vector < whole_vectors && end <= whole_steps; vector += kVectors) {
      const char* from = block.data + first * step_stride + vector / kDepth * kChunk;
      char* to = panels.column(vector).data + first * kWidth * sizeof(V);
      Excess<typename F::Math> excess[kVectors];
      for (int64_t step = first; step < end;
           ++step, from += step_stride, to += kWidth * sizeof(V)) {
        V v[kVectors];
        KB_UNROLL for (int i = 0; i < kVectors; i += kDepth) {
          load_across<false>(source, v + i, from + i / kDepth * kChunk, block.stride, kDepth,
                             kChunk);
        }
        KB_UNROLL for (int i = 0; i < kVectors; ++i) {
          store(to + i / kWidth * panel_bytes + i % kWidth * sizeof(V), v[i]);
          excess[i].count(v[i], panels.offset_of_a);
        }
      }
      KB_UNROLL for (int i = 0; i < kVectors; ++i) {
        write_correction(excess[i], panels.column(vector + i), first == 0);
      }
    }
    for (; vector < panels.vectors; vector += kDepth) {
      const int64_t at = vector / kDepth * kChunk;
      Rows out[kDepth];
      KB_UNROLL for (int i = 0; i < kDepth; ++i) out[i] = panels.column(vector + i);
      Excess<typename F::Math> excess[kDepth];
      for (int64_t step = first; step < end; ++step) {
        V v[kDepth];
        load_across<true>(source, v, block.data + step * step_stride + at, block.stride,
                          block.depth - step * kDepth, row_bytes - at);
        KB_UNROLL for (int i = 0; i < kDepth; ++i) {
          if (vector + i >= panels.vectors) break;
          store(out[i].data + step * out[i].stride, v[i]);
          excess[i].count(v[i], panels.offset_of_a);
        }
      }
      KB_UNROLL for (int i = 0; i < kDepth; ++i) {
        if (vector + i < panels.vectors) write_correction(excess[i], out[i], first == 0);
      }
    }
  }
}

// Packs lines that lie side by side by way of rows, a small piece at a time.
template <class F, int Spread>
KB_INLINE void pack_by_way_of_rows(const Block& block, Panels<typename F::Math> panels) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int64_t kLines = Math::kLanes * Math::kWordDepth;
  constexpr int64_t kRowVectors = 8 / Math::kWordDepth;
  constexpr int64_t kDepth = kRowVectors * Math::kLanes * Math::kWordDepth;
  V piece[kLines][kRowVectors];
  const Rows rows = {reinterpret_cast<char*>(piece), sizeof piece[0]};
  for (int64_t k = 0; k < block.depth; k += kDepth) {
    for (int64_t line = 0; line < block.lines; line += kLines) {
      const int64_t lines = least(kLines, block.lines - line);
      const int64_t depth = least(kDepth, block.depth - k);
      const char* from = block.data + k * block.stride + line * F::kElementBytes;
      pack_transposed<F>({from, block.stride, lines, depth, false, block.type}, 0, rows);
      pack_along<Words<Math>, Spread>(
          {rows.data, rows.stride, lines, round_up(depth, Math::kWordDepth), true}, panels,
          line * Spread / Math::kLanes, k / (Spread * Math::kWordDepth));
    }
  }
}

template <class F, int Spread>
void pack_b(const Block& block, uint32_t offset_of_a, char* to) {
  using Math = typename F::Math;
  constexpr int kLines = Math::kLanes / Spread;
  const Panels<Math> panels = {to, divide_up(block.lines, kLines),
                               divide_up(block.depth, Spread * Math::kWordDepth), offset_of_a};
  if (block.along_k) {
    pack_along<F, Spread>(block, panels, 0, 0);
  } else if constexpr (Spread == 1) {
    pack_across<F>(block, panels);
  } else {
    pack_by_way_of_rows<F, Spread>(block, panels);
  }
}

}  // namespace
}  // namespace kb::gemm
