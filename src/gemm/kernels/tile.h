#pragma once

#include "gemm/kernels/prefetch.h"
#include "gemm/kernels/store.h"

namespace kb::gemm {
namespace {

// A kind of tile says how it reads each operand, how it prefetches and how it stores.
template <class Math>
struct WideTiles {
  using A = Words<Math>;
  using B = Words<Math>;
  static constexpr int kSpread = 1;
  static constexpr bool kAnyStep = true;  // Steps need not follow each other in memory.
  static constexpr bool kCorrects = kHasOffset<Math>;  // Panels begin with the offset's correction.
  template <class T>
  using Prefetch = PrefetchByLine<T>;
  template <class T>
  using Store = StoreResults<T>;
};

template <class From, int Spread>
struct SpreadTiles : WideTiles<typename From::Math> {
  using A = From;
  static constexpr int kSpread = Spread;
  static constexpr bool kAnyStep = false;
  template <class T>
  using Store = StoreReduced<T>;
};

template <class From>
struct PrepackedTiles : WideTiles<typename From::Math> {
  using B = From;
  static constexpr bool kAnyStep = false;
  static constexpr bool kCorrects = false;
  template <class T>
  using Prefetch = PrefetchByStep<T>;
};

// A step multiplies `kSpread` words from each row of A, repeated across a vector, by `Vectors`
// vectors of B. With a spread of 1 that is the usual outer product, and with a spread of a whole
// vector it is a block of dot products.
template <class Kind, int Height, int Vectors>
struct Tile {
  using A = typename Kind::A;
  using B = typename Kind::B;
  using Math = typename A::Math;
  using Isa = typename A::Isa;
  using V = typename A::V;
  using Accumulators = V[Height][Vectors];
  using Offsets = RowOffsets<Height>;
  static constexpr int kHeight = Height;
  static constexpr int kVectors = Vectors;
  static constexpr int kSpread = Kind::kSpread;
  static constexpr int kStepBytesOfA = kSpread * A::kStoredWordBytes;
  static constexpr int kStepBytesOfB = Vectors * B::kStoredVectorBytes;

  KB_INLINE explicit Tile(const TileCall& call)
      : from_a(call.stored),
        from_b(call.stored),
        offset((V)(Vector<uint32_t, sizeof(V)>{} + call.offset)) {}

  KB_INLINE void step(Accumulators& acc, const char* a, const Offsets& rows, const char* b) const {
    V columns[Vectors];
    KB_UNROLL for (int v = 0; v < Vectors; ++v) {
      columns[v] = from_b.words(b + v * B::kStoredVectorBytes);
      if constexpr (Height > 1) Isa::conceal(columns[v]);  // Or GCC may load it again for each use.
    }
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      V row = from_a.template repeated<kSpread>(rows.of(a, r));
      if constexpr (kSpread > 1 && kHasOffset<Math>) row ^= offset;
      if constexpr (kSpread > 1 && Vectors > 1) Isa::conceal(row);
      KB_UNROLL for (int v = 0; v < Vectors; ++v) {
        acc[r][v] = Math::multiply_add(acc[r][v], row, columns[v]);
      }
    }
  }

  KB_INLINE void accumulate(Accumulators& acc, const TileCall& call, const char* a, const char* b,
                            const V* tail, auto& prefetcher) const {
    KB_UNROLL for (int v = 0; v < Vectors; ++v) {
      const V start = Kind::kCorrects ? load<V>(b + v * sizeof(V)) : V{};
      KB_UNROLL for (int r = 0; r < Height; ++r) acc[r][v] = start;
    }
    if (Kind::kCorrects) b += Vectors * sizeof(V);
    const int64_t a_step = Kind::kAnyStep ? call.a_step : kStepBytesOfA;
    const int64_t b_step = Kind::kAnyStep ? call.b_step : kStepBytesOfB;
    const Offsets rows(call.a.stride);
    const auto run = [&](int64_t count, auto prefetches) __attribute__((always_inline)) {
      do {
        if constexpr (prefetches) prefetcher.at_step(rows);
        step(acc, a, rows, b);
        a += a_step;
        keep_in_register(a);
        b += b_step;
      } while (--count > 0);
    };
    for (int64_t left = call.steps; left > 0;) {
      const int64_t count = prefetcher.before_steps(left, rows);
      left -= count;
      prefetcher.wants_steps() ? run(count, std::true_type()) : run(count, std::false_type());
    }
    if (kSpread > 1 && call.tail_bytes > 0) {
      step(acc, reinterpret_cast<const char*>(tail), Offsets(sizeof(V)), b);
    }
    // Or GCC would carry a second copy of each through the loop, cast for its later use.
    KB_UNROLL for (int r = 0; r < Height; ++r) {
      KB_UNROLL for (int v = 0; v < Vectors; ++v) Isa::conceal(acc[r][v]);
    }
  }

  static void multiply(TileCall& call) {
    const Tile tile(call);
    // The last, partial step runs on a padded copy: what follows a row may be NaN, or unmapped.
    V tail[Height];
    tail[0] = V{};
    for (int64_t strip = 0; strip < call.strips; ++strip) {
      const char* a = call.a.data + strip * call.a.next;
      for (int r = 0; kSpread > 1 && call.tail_bytes > 0 && r < Height; ++r) {
        const char* from = a + r * call.a.stride + call.steps * kStepBytesOfA;
        tail[r] = Isa::template load_part<V>(from, call.tail_bytes);
      }
      typename Kind::template Prefetch<Tile> prefetcher(call.prefetch, strip);
      for (int64_t panel = 0; panel < call.panels; ++panel) {
        if (kSpread == 1 && call.prefetch.output.enabled) prefetch_output<Tile>(call, strip, panel);
        Accumulators acc;
        tile.accumulate(acc, call, a, call.b + panel * call.next_panel, tail, prefetcher);
        Kind::template Store<Tile>::finish(acc, call.output, strip, panel);
      }
      prefetcher.after_strip();
    }
  }

  A from_a;
  B from_b;
  V offset;
};

}  // namespace
}  // namespace kb::gemm
