#pragma once

#include "backends/native/kernels/formats.h"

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

  // Sums start from the negative of what making A unsigned will add to them.
  void write_corrections() const {
    using V = typename Math::V;
    constexpr int kChains = 8;
    for (int64_t vector = 0; vector < vectors; ++vector) {
      const Rows words = column(vector);
      V excess[kChains] = {};
      for (int64_t step = 0; step < steps; step += kChains) {
        KB_UNROLL for (int i = 0; i < kChains; ++i) {
          if (step + i >= steps) break;
          const V b = load<V>(words.data + (step + i) * words.stride);
          excess[i] = Math::multiply_add(excess[i], make_unsigned(V{}), b);
        }
      }
      V start = {};
      KB_UNROLL for (int i = 0; i < kChains; ++i) start -= excess[i];
      store(words.data - words.stride, start);
    }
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
    for (int64_t at = 0; at < line_bytes; at += kChunk, step += kLines) {
      const char* from = block.data + line * stride + at;
      char* to = out.data + step * out.stride;
      V v[kLines];
      if (lines >= kLines && at + kChunk <= line_bytes) {
        KB_UNROLL for (int i = 0; i < kLines; ++i) v[i] = F::words(from + i * stride);
        transpose<Spread * F::Math::kWordBytes>(v);
        KB_UNROLL for (int i = 0; i < kLines; ++i) store(to + i * out.stride, v[i]);
        continue;
      }
      KB_UNROLL for (int i = 0; i < kLines; ++i) {
        v[i] = i < lines ? F::words(from + i * stride, line_bytes - at) : V{};
      }
      transpose<Spread * F::Math::kWordBytes>(v);
      KB_UNROLL for (int i = 0; i < kLines; ++i) {
        if (step + i < panels.steps) store(to + i * out.stride, v[i]);
      }
    }
  }
}

// Packs, with a spread of 1, lines that lie side by side. It takes a few k at a time across the
// whole block, so that both the reads and the writes come in runs.
template <class F>
__attribute__((noinline)) void pack_across(const Block& block, Panels<typename F::Math> panels) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int kDepth = Math::kWordDepth;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  constexpr int64_t kStepsAtOnce = 8;
  const int64_t row_bytes = block.lines * F::kElementBytes;
  const int64_t stride = block.stride;
  for (int64_t first = 0; first < panels.steps; first += kStepsAtOnce) {
    const int64_t end = least(first + kStepsAtOnce, panels.steps);
    for (int64_t at = 0, vector = 0; at < row_bytes; at += kChunk, vector += kDepth) {
      Rows out[kDepth];
      KB_UNROLL for (int i = 0; i < kDepth; ++i) out[i] = panels.column(vector + i);
      const bool whole = at + kChunk <= row_bytes && end * kDepth <= block.depth;
      for (int64_t step = first; step < end; ++step) {
        const char* from = block.data + step * kDepth * stride + at;
        V v[kDepth];
        if (whole) {
          KB_UNROLL for (int i = 0; i < kDepth; ++i) v[i] = F::words(from + i * stride);
        } else {
          KB_UNROLL for (int i = 0; i < kDepth; ++i) {
            v[i] =
                step * kDepth + i < block.depth ? F::words(from + i * stride, row_bytes - at) : V{};
          }
        }
        interleave<Math::kWordBytes / kDepth, kDepth>(v);
        KB_UNROLL for (int i = 0; i < kDepth; ++i) {
          if (vector + i < panels.vectors) store(out[i].data + step * out[i].stride, v[i]);
        }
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

// Turns lines that lie side by side into rows of words, and hands those to `use` a small piece at
// a time, with the piece's first line and first word.
template <class F, class Use>
KB_INLINE void for_pieces_turned(const Block& block, Use use) {
  using Math = typename F::Math;
  using V = typename F::V;
  constexpr int64_t kLanes = Math::kLanes;
  constexpr int64_t kVectors = kCacheLine / F::kElementBytes / kLanes;
  constexpr int64_t kLines = kVectors * kLanes;
  constexpr int64_t kDepth = kLanes * Math::kWordDepth;
  V packed[kVectors * (kLanes + 1)];
  V turned[kLines];
  for (int64_t k = 0; k < block.depth; k += kDepth) {
    for (int64_t line = 0; line < block.lines; line += kLines) {
      const Block piece = {block.data + k * block.stride + line * F::kElementBytes, block.stride,
                           least(kLines, block.lines - line), least(kDepth, block.depth - k),
                           false};
      const Panels<Math> panels = {reinterpret_cast<char*>(packed), divide_up(piece.lines, kLanes),
                                   kLanes};
      pack_across<F>(piece, panels);
      for (int64_t v = 0; v < panels.vectors; ++v) {
        transpose_words<Math>(panels.column(v), kLanes, kLanes,
                              {reinterpret_cast<char*>(turned + v * kLanes), sizeof(V)});
      }
      const int64_t words = divide_up(piece.depth, Math::kWordDepth);
      use(Block{reinterpret_cast<char*>(turned), sizeof(V), piece.lines, words * Math::kWordDepth,
                true},
          line, k / Math::kWordDepth);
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
    for_pieces_turned<F>(block, [&](const Block& piece, int64_t line, int64_t word) {
      pack_along<Words<Math>, Spread>(piece, panels, line / kLines, word / Spread);
    });
  }
  if constexpr (Math::kOffset) panels.write_corrections();
}

template <class F>
KB_INLINE void stage_along(const Block& block, Rows to, bool as_unsigned) {
  using V = typename F::V;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  const int64_t line_bytes = block.depth * F::kElementBytes;
  const auto put = [&](char* out, V words) __attribute__((always_inline)) {
    if constexpr (F::Math::kOffset) words ^= as_unsigned ? make_unsigned(V{}) : V{};
    store(out, words);
  };
  const Block in = block;
  for (int64_t line = 0; line < in.lines; ++line) {
    const char* from = in.data + line * in.stride;
    char* out = to.data + line * to.stride;
    int64_t at = 0;
    for (; at + kChunk <= line_bytes; at += kChunk, out += sizeof(V)) put(out, F::words(from + at));
    if (at < line_bytes) put(out, F::words(from + at, line_bytes - at));
  }
}

template <class F>
void stage(const Block& block, Rows to, bool as_unsigned) {
  using Math = typename F::Math;
  if (block.along_k) return stage_along<F>(block, to, as_unsigned);
  for_pieces_turned<F>(block, [&](const Block& piece, int64_t line, int64_t word) {
    const Rows place = {to.data + line * to.stride + word * Math::kWordBytes, to.stride};
    stage_along<Words<Math>>(piece, place, as_unsigned);
  });
}

}  // namespace
}  // namespace kb::native
