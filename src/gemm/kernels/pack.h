#pragma once

#include "gemm/kernels/formats.h"

namespace kb::native {
namespace {

// Where the vectors of a packed block lie. A panel holds, step after step, up to kTileVectors
// vectors side by side; only the last panel can be narrower.
template <class Math>
struct Panels {
  static constexpr int64_t kBytes = Math::Isa::kBytes;
  static constexpr int64_t kWidth = Math::Isa::kTileVectors;
  static constexpr int64_t kHeader = Math::kOffset ? 1 : 0;

  char* data;
  int64_t vectors;
  int64_t steps;

  // One vector's place at each step.
  KB_INLINE Rows column(int64_t vector) const {
    const int64_t first = vector / kWidth * kWidth;
    const int64_t stride = least(kWidth, vectors - first) * kBytes;
    return {data + (first * (steps + kHeader) + vector - first) * kBytes + kHeader * stride,
            stride};
  }
};

// Making A unsigned adds to each sum. The header of B's column holds the negative of that, for the
// sums to start from.
template <class Math>
struct Correction {
  using V = typename Math::V;
  V excess = {};

  KB_INLINE void count(V words) {
    if constexpr (Math::kOffset) excess = Math::multiply_add(excess, make_unsigned(V{}), words);
  }
  KB_INLINE void write(Rows column, bool first) const {
    char* header = column.data - column.stride;
    if constexpr (Math::kOffset) store(header, (first ? V{} : load<V>(header)) - excess);
  }
};

// Packs lines that lie along K, from the given vector and step on.
template <class F, int Spread>
__attribute__((noinline)) void pack_along(const Block& block, Panels<typename F::Math> panels,
                                          int64_t first_vector, int64_t first_step) {
  using V = typename F::V;
  constexpr int kLines = F::Math::kLanes / Spread;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  const int64_t line_bytes = block.depth * F::kElementBytes;
  const int64_t stride = block.stride;
  for (int64_t line = 0; line < block.lines; line += kLines) {
    const Rows out = panels.column(first_vector + line / kLines);
    const int64_t lines = block.lines - line;
    int64_t step = first_step;
    Correction<typename F::Math> even, odd;  // Two chains, to keep pace with the packing.
    for (int64_t at = 0; at < line_bytes; at += kChunk, step += kLines) {
      const char* from = block.data + line * stride + at;
      char* to = out.data + step * out.stride;
      V v[kLines];
      if (lines >= kLines && at + kChunk <= line_bytes) {
        KB_UNROLL for (int i = 0; i < kLines; ++i) v[i] = F::words(from + i * stride);
        transpose<Spread * F::Math::kWordBytes>(v);
        KB_UNROLL for (int i = 0; i < kLines; ++i) {
          store(to + i * out.stride, v[i]);
          (i % 2 == 0 ? even : odd).count(v[i]);
        }
        continue;
      }
      KB_UNROLL for (int i = 0; i < kLines; ++i) {
        v[i] = i < lines ? F::words(from + i * stride, line_bytes - at) : V{};
      }
      transpose<Spread * F::Math::kWordBytes>(v);
      KB_UNROLL for (int i = 0; i < kLines; ++i) {
        if (step + i >= panels.steps) break;
        store(to + i * out.stride, v[i]);
        even.count(v[i]);
      }
    }
    even.excess += odd.excess;
    even.write(out, first_step == 0);
  }
}

// One step of lines that lie side by side: kWordDepth vectors of words. If they are `Ragged`,
// only `depth` rows of `bytes` are read.
template <class F, bool Ragged>
KB_INLINE void load_across(typename F::V* v, const char* from, int64_t stride, int64_t depth,
                           int64_t bytes) {
  constexpr int kDepth = F::Math::kWordDepth;
  KB_UNROLL for (int i = 0; i < kDepth; ++i) {
    if constexpr (Ragged) {
      v[i] = i < depth ? F::words(from + i * stride, bytes) : typename F::V{};
    } else {
      v[i] = F::words(from + i * stride);
    }
  }
  interleave<F::Math::kWordBytes / kDepth, kDepth>(v);
}

// Packs, with a spread of 1, lines that lie side by side. It takes a few k at a time across the
// whole block, so that both the reads and the writes come in runs.
template <class F>
__attribute__((noinline)) void pack_across(const Block block,
                                           const Panels<typename F::Math> panels) {
  using V = typename F::V;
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
      Correction<typename F::Math> corrections[kVectors];
      for (int64_t step = first; step < end;
           ++step, from += step_stride, to += kWidth * sizeof(V)) {
        V v[kVectors];
        KB_UNROLL for (int i = 0; i < kVectors; i += kDepth) {
          load_across<F, false>(v + i, from + i / kDepth * kChunk, block.stride, kDepth, kChunk);
        }
        KB_UNROLL for (int i = 0; i < kVectors; ++i) {
          store(to + i / kWidth * panel_bytes + i % kWidth * sizeof(V), v[i]);
          corrections[i].count(v[i]);
        }
      }
      KB_UNROLL for (int i = 0; i < kVectors; ++i) {
        corrections[i].write(panels.column(vector + i), first == 0);
      }
    }
    for (; vector < panels.vectors; vector += kDepth) {
      const int64_t at = vector / kDepth * kChunk;
      Rows out[kDepth];
      KB_UNROLL for (int i = 0; i < kDepth; ++i) out[i] = panels.column(vector + i);
      Correction<typename F::Math> corrections[kDepth];
      for (int64_t step = first; step < end; ++step) {
        V v[kDepth];
        load_across<F, true>(v, block.data + step * step_stride + at, block.stride,
                             block.depth - step * kDepth, row_bytes - at);
        KB_UNROLL for (int i = 0; i < kDepth; ++i) {
          if (vector + i >= panels.vectors) break;
          store(out[i].data + step * out[i].stride, v[i]);
          corrections[i].count(v[i]);
        }
      }
      KB_UNROLL for (int i = 0; i < kDepth; ++i) {
        if (vector + i < panels.vectors) corrections[i].write(out[i], first == 0);
      }
    }
  }
}

template <class Math>
__attribute__((noinline)) void transpose_words(Rows from, int64_t rows, int64_t columns, Rows to) {
  using V = typename Math::V;
  constexpr int kLanes = Math::kLanes;
  for (int64_t column = 0; column < columns; column += kLanes) {
    for (int64_t row = 0; row < rows; row += kLanes) {
      V v[kLanes];
      KB_UNROLL for (int i = 0; i < kLanes; ++i) {
        v[i] = load<V>(from.data + (row + i) * from.stride + column * Math::kWordBytes);
      }
      transpose<Math::kWordBytes>(v);
      KB_UNROLL for (int i = 0; i < kLanes; ++i) {
        store(to.data + (column + i) * to.stride + row * Math::kWordBytes, v[i]);
      }
    }
  }
}

// Writes lines that lie side by side as rows of words, in whole squares.
template <class F>
__attribute__((noinline)) void stage_across(const Block block, const Rows to, typename F::V flip) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int64_t kLanes = Math::kLanes;
  constexpr int64_t kDepth = Math::kWordDepth;
  constexpr int64_t kLines = kLanes * kDepth;
  for (int64_t k = 0; k < block.depth; k += kLanes * kDepth) {
    for (int64_t line = 0; line < block.lines; line += kLines) {
      const char* from = block.data + k * block.stride + line * F::kElementBytes;
      const int64_t lines = block.lines - line;
      V steps[kLanes][kDepth];
      if (lines >= kLines && block.depth - k >= kLanes * kDepth) {
        KB_UNROLL for (int step = 0; step < kLanes; ++step, from += kDepth * block.stride) {
          load_across<F, false>(steps[step], from, block.stride, kDepth, 0);
        }
      } else {
        for (int64_t step = 0; step < kLanes; ++step, from += kDepth * block.stride) {
          load_across<F, true>(steps[step], from, block.stride, block.depth - k - step * kDepth,
                               lines * F::kElementBytes);
        }
      }
      char* out = to.data + line * to.stride + k / kDepth * Math::kWordBytes;
      for (int64_t square = 0; square < kDepth && square * kLanes < lines; ++square) {
        V v[kLanes];
        KB_UNROLL for (int i = 0; i < kLanes; ++i) v[i] = steps[i][square];
        transpose<Math::kWordBytes>(v);
        KB_UNROLL for (int i = 0; i < kLanes; ++i, out += to.stride) {
          if constexpr (Math::kOffset) v[i] ^= flip;
          store(out, v[i]);
        }
      }
    }
  }
}

// Packs lines that lie side by side by way of rows, a small piece at a time.
template <class F, int Spread>
KB_INLINE void pack_turned(const Block& block, Panels<typename F::Math> panels) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int64_t kLines = Math::kLanes * Math::kWordDepth;
  constexpr int64_t kRowVectors = 8 / Math::kWordDepth;
  constexpr int64_t kDepth = kRowVectors * Math::kLanes * Math::kWordDepth;
  V turned[kLines][kRowVectors];
  const Rows rows = {reinterpret_cast<char*>(turned), sizeof turned[0]};
  for (int64_t k = 0; k < block.depth; k += kDepth) {
    for (int64_t line = 0; line < block.lines; line += kLines) {
      const int64_t lines = least(kLines, block.lines - line);
      const int64_t depth = least(kDepth, block.depth - k);
      const char* from = block.data + k * block.stride + line * F::kElementBytes;
      stage_across<F>({from, block.stride, lines, depth, false}, rows, V{});
      pack_along<Words<Math>, Spread>(
          {rows.data, rows.stride, lines, round_up(depth, Math::kWordDepth), true}, panels,
          line * Spread / Math::kLanes, k / (Spread * Math::kWordDepth));
    }
  }
}

template <class F, int Spread>
void pack(const Block& block, char* to) {
  using Math = typename F::Math;
  constexpr int kLines = Math::kLanes / Spread;
  const Panels<Math> panels = {to, divide_up(block.lines, kLines),
                               divide_up(block.depth, Spread * Math::kWordDepth)};
  if (block.along_k) {
    pack_along<F, Spread>(block, panels, 0, 0);
  } else if constexpr (Spread == 1) {
    pack_across<F>(block, panels);
  } else {
    pack_turned<F, Spread>(block, panels);
  }
}

template <class F>
void stage_steps(const Block& block, const Rows to, bool as_unsigned) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int kDepth = Math::kWordDepth;
  const Block in = block;
  char* row = to.data;
  for (int64_t k = 0; k < in.depth; k += kDepth, row += to.stride) {
    for (int64_t line = 0; line < in.lines; line += kDepth * Math::kLanes) {
      const char* from = in.data + k * in.stride + line * F::kElementBytes;
      const int64_t lines = in.lines - line;
      V v[kDepth];
      if (lines >= kDepth * Math::kLanes && in.depth - k >= kDepth) {
        load_across<F, false>(v, from, in.stride, kDepth, 0);
      } else {
        load_across<F, true>(v, from, in.stride, in.depth - k, lines * F::kElementBytes);
      }
      KB_UNROLL for (int i = 0; i < kDepth; ++i) {
        if constexpr (Math::kOffset) v[i] = as_unsigned ? make_unsigned(v[i]) : v[i];
        if (i * Math::kLanes < lines) store(row + line * Math::kWordBytes + i * sizeof(V), v[i]);
      }
    }
  }
}

template <class F>
void stage(const Block& block, const Rows to, bool as_unsigned) {
  using V = typename F::V;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  V flip = {};
  if constexpr (F::Math::kOffset) flip = as_unsigned ? make_unsigned(flip) : flip;
  if (!block.along_k) return stage_across<F>(block, to, flip);

  const auto put = [&](char* out, V words) __attribute__((always_inline)) {
    if constexpr (F::Math::kOffset) words ^= flip;
    store(out, words);
  };
  const Block in = block;
  const int64_t chunks = in.depth * F::kElementBytes / kChunk;
  const int64_t rest = in.depth * F::kElementBytes % kChunk;
  const char* from = in.data;
  char* out = to.data;
  for (int64_t line = 0; line < in.lines; ++line, from += in.stride, out += to.stride) {
    for (int64_t i = 0; i < chunks; ++i) put(out + i * sizeof(V), F::words(from + i * kChunk));
    if (rest > 0) put(out + chunks * sizeof(V), F::words(from + chunks * kChunk, rest));
  }
}

}  // namespace
}  // namespace kb::native
