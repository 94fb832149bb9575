#pragma once

#include "gemm/kernels/shuffles.h"
#include "gemm/kernels/sources.h"

// Packs lines of an operand as rows of words. F is the Source that reads it.
namespace kb::gemm {
namespace {

// One step of lines that lie side by side: kWordDepth vectors of words. If they are `Ragged`,
// only `depth` rows of `bytes` are read.
template <bool Ragged, class F>
KB_INLINE void load_across(const F& source, typename F::V* v, const char* from, int64_t stride,
                           int64_t depth, int64_t bytes) {
  constexpr int kDepth = F::Math::kWordDepth;
  KB_UNROLL for (int i = 0; i < kDepth; ++i) {
    if constexpr (Ragged) {
      v[i] = i < depth ? source.words(from + i * stride, bytes) : typename F::V{};
    } else {
      v[i] = source.words(from + i * stride);
    }
  }
  interleave<F::Math::kWordBytes / kDepth, kDepth>(v);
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
__attribute__((noinline)) void pack_transposed(const Block block, uint32_t offset, const Rows to) {
  const F source(block.type);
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
          load_across<false>(source, steps[step], from, block.stride, kDepth, 0);
        }
      } else {
        for (int64_t step = 0; step < kLanes; ++step, from += kDepth * block.stride) {
          load_across<true>(source, steps[step], from, block.stride,
                            block.depth - k - step * kDepth, lines * F::kElementBytes);
        }
      }
      char* out = to.data + line * to.stride + k / kDepth * Math::kWordBytes;
      for (int64_t square = 0; square < kDepth && square * kLanes < lines; ++square) {
        V v[kLanes];
        KB_UNROLL for (int i = 0; i < kLanes; ++i) v[i] = steps[i][square];
        transpose<Math::kWordBytes>(v);
        KB_UNROLL for (int i = 0; i < kLanes; ++i, out += to.stride) {
          store(out, with_offset<Math>(v[i], offset));
        }
      }
    }
  }
}

template <class F>
void pack_a_by_step(const Block& block, uint32_t offset, const Rows to) {
  const F source(block.type);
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
        load_across<false>(source, v, from, in.stride, kDepth, 0);
      } else {
        load_across<true>(source, v, from, in.stride, in.depth - k, lines * F::kElementBytes);
      }
      KB_UNROLL for (int i = 0; i < kDepth; ++i) {
        v[i] = with_offset<Math>(v[i], offset);
        if (i * Math::kLanes < lines) store(row + line * Math::kWordBytes + i * sizeof(V), v[i]);
      }
    }
  }
}

template <class F>
void pack_a(const Block& block, uint32_t offset, const Rows to) {
  using V = typename F::V;
  constexpr int64_t kChunk = F::kStoredVectorBytes;
  if (!block.along_k) return pack_transposed<F>(block, offset, to);

  const F source(block.type);
  const auto put = [&](char* out, V words) __attribute__((always_inline)) {
    store(out, with_offset<typename F::Math>(words, offset));
  };
  const Block in = block;
  const int64_t chunks = in.depth * F::kElementBytes / kChunk;
  const int64_t rest = in.depth * F::kElementBytes % kChunk;
  const char* from = in.data;
  char* out = to.data;
  for (int64_t line = 0; line < in.lines; ++line, from += in.stride, out += to.stride) {
    char* next = out;
    for (const char* at = from; at != from + chunks * kChunk; at += kChunk, next += sizeof(V)) {
      put(next, source.words(at));
      keep_in_register(next);
    }
    if (rest > 0) put(next, source.words(from + chunks * kChunk, rest));
  }
}

}  // namespace
}  // namespace kb::gemm
