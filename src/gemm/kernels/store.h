#pragma once

#include "gemm/epilogue/functions.h"
#include "gemm/kernels/results.h"
#include "gemm/kernels/shuffles.h"

// The policies by which a tile T stores its accumulators.
namespace kb::gemm {
namespace {

// Adds the addend to the first `Vectors` of each row.
template <class T, int Vectors>
KB_INLINE void add_addend(typename T::Accumulators& acc, StripRows<const char*> addend,
                          int64_t strip, int64_t panel) {
  using V = typename T::V;
  if (addend.data == nullptr) return;
  const char* from = addend.data + strip * addend.next + panel * Vectors * sizeof(V);
  KB_UNROLL for (int r = 0; r < T::kHeight; ++r, from += addend.stride) {
    KB_UNROLL for (int v = 0; v < Vectors; ++v) acc[r][v] += load<V>(from + v * sizeof(V));
  }
}

// Where each lane is a column: applies alpha, beta and the commonest epilogues, and narrows to any
// type.
template <class T>
class StoreResults {
 public:
  using Accumulators = typename T::Accumulators;

  static KB_INLINE void finish(Accumulators& acc, const TileOutput& out, int64_t strip,
                               int64_t panel) {
    add_addend<T, kVectors>(acc, out.addend, strip, panel);
    if (out.scaling != nullptr) scale(acc, out, strip, panel);
    if (out.bias != nullptr) add_bias(acc, out.bias + panel * kVectors * sizeof(V), out.last_lanes);
    if (out.relu) apply_relu(acc);
    with_result_type<Math>(
        out.type, [&](auto type) __attribute__((always_inline)) {
          store_as<decltype(type)::value>(acc, out, strip, panel);
        });
  }

 private:
  using Math = typename T::Math;
  using Isa = typename T::Isa;
  using V = typename T::V;
  static constexpr int kVectors = T::kVectors;

  static KB_INLINE void scale(Accumulators& acc, const TileOutput& out, int64_t strip,
                              int64_t panel) {
    const Scaling<Math> scaling(*out.scaling);
    if (scaling.alpha != 1) {
      KB_UNROLL for (int r = 0; r < T::kHeight; ++r) {
        KB_UNROLL for (int v = 0; v < kVectors; ++v) acc[r][v] *= scaling.alpha;
      }
    }
    if (!scaling.reads_c) return;
    with_result_type<Math>(
        out.type, [&](auto type) __attribute__((always_inline)) {
          using C = Results<Math, decltype(type)::value>;
          using Stored = typename C::Stored;
          const int64_t last_bytes = out.last_lanes * size_of(type);
          const char* from =
              out.rows.data + strip * out.rows.next + panel * kVectors * sizeof(Stored);
          KB_UNROLL for (int r = 0; r < T::kHeight; ++r, from += out.rows.stride) {
            KB_UNROLL for (int v = 0; v < kVectors; ++v) {
              const char* const at = from + v * sizeof(Stored);
              const Stored old = v + 1 < kVectors ? load<Stored>(at)
                                                  : Isa::template load_part<Stored>(at, last_bytes);
              acc[r][v] += C().widen(old) * scaling.beta;
            }
          }
        });
  }

  static KB_INLINE void add_bias(Accumulators& acc, const char* from, int64_t last_lanes) {
    KB_UNROLL for (int v = 0; v < kVectors; ++v) {
      const int64_t lanes = v + 1 < kVectors ? Math::kLanes : last_lanes;
      const V bias = Isa::template load_part<V>(from + v * sizeof(V), lanes * Math::kWordBytes);
      KB_UNROLL for (int r = 0; r < T::kHeight; ++r) acc[r][v] += bias;
    }
  }

  static KB_INLINE void apply_relu(Accumulators& acc) {
    using Signed = Vector<typename Math::Signed, sizeof(V)>;
    KB_UNROLL for (int r = 0; r < T::kHeight; ++r) {
      KB_UNROLL for (int v = 0; v < kVectors; ++v) acc[r][v] = (V)lanes::relu((Signed)acc[r][v]);
    }
  }

  template <Dtype Result>
  static KB_INLINE void store_as(Accumulators& acc, const TileOutput& out, int64_t strip,
                                 int64_t panel) {
    constexpr int64_t kBytes = Results<Math, Result>::kVectorBytes;
    constexpr bool kInPairs = Result == Dtype::bf16 && requires { Isa::narrow_two_bf16; };
    const Results<Math, Result> results;
    const int64_t last_bytes = out.last_lanes * size_of(Result);
    const int64_t stride = out.rows.stride;
    char* to = out.rows.data + strip * out.rows.next + panel * kVectors * kBytes;
    KB_UNROLL for (int r = 0; r < T::kHeight; ++r, to += stride) {
      KB_UNROLL for (int v = 0; v < kVectors; v += kInPairs ? 2 : 1) {
        if constexpr (kInPairs) {
          const auto pair = Isa::narrow_two_bf16(acc[r][v], acc[r][least(v + 1, kVectors - 1)]);
          const int64_t left = (kVectors - 1 - v) * kBytes + last_bytes;
          v + 2 < kVectors ? store(to + v * kBytes, pair)
                           : Isa::store_part(to + v * kBytes, pair, left);
        } else if (v + 1 < kVectors) {
          store(to + v * kBytes, results.narrow(acc[r][v]));
        } else {
          Isa::store_part(to + v * kBytes, results.narrow(acc[r][v]), last_bytes);
        }
      }
    }
  }
};

// Adds up each `Spread` neighbouring lanes of `Count` vectors, into the first of those vectors.
template <int Spread, int Count, class V>
KB_INLINE void reduce_lanes(V* acc) {
  if constexpr (Spread > 1) {
    constexpr int kWord = sizeof(acc[0][0]);
    KB_UNROLL for (int i = 0; i < Count; i += 2) {
      const V second = acc[i + 1 < Count ? i + 1 : i];
      acc[i / 2] = alternate<kWord, 0>(acc[i], second) + alternate<kWord, 1>(acc[i], second);
    }
    reduce_lanes<Spread / 2, (Count + 1) / 2>(acc);
  }
}

template <int First>
struct RotateFrom {
  static constexpr int at(int i, int count) { return (First + i) % count; }
};

// Where several lanes share a column: adds those up, and stores accumulators.
template <class T>
class StoreReduced {
 public:
  using Accumulators = typename T::Accumulators;

  static KB_INLINE void finish(Accumulators& acc, const TileOutput& out, int64_t strip,
                               int64_t panel) {
    reduce_rows(acc, std::make_integer_sequence<int, T::kHeight>());
    add_addend<T, kOutVectors>(acc, out.addend, strip, panel);
    const int64_t stride = out.rows.stride;
    char* to = out.rows.data + strip * out.rows.next + panel * kOutVectors * sizeof(V);
    KB_UNROLL for (int r = 0; r < T::kHeight; ++r, to += stride) {
      KB_UNROLL for (int v = 0; v < kOutVectors; ++v) {
        kIsOneColumn ? store(to, acc[r][0][0]) : store(to + v * sizeof(V), acc[r][v]);
      }
    }
  }

 private:
  using V = typename T::V;
  static constexpr int kLanes = T::Math::kLanes;
  static constexpr int kOutVectors = divide_up(T::kVectors, T::kSpread);
  static constexpr bool kIsOneColumn = T::kSpread == kLanes && T::kVectors == 1;

  // Leaves each row's results at the start of that row's accumulators.
  template <int... Row>
  static KB_INLINE void reduce_rows(Accumulators& acc, std::integer_sequence<int, Row...>) {
    constexpr int kPadded = T::kVectors == 3 ? 4 : T::kVectors;
    constexpr int kColumns = kPadded * kLanes / T::kSpread;
    V all[T::kHeight * kPadded];
    KB_UNROLL for (int i = 0; i < T::kHeight * kPadded; ++i) {
      all[i] = acc[i / kPadded][least(i % kPadded, T::kVectors - 1)];
    }
    reduce_lanes<T::kSpread, T::kHeight * kPadded>(all);
    KB_UNROLL for (int v = 0; v < kOutVectors; ++v) {
      ((acc[Row][v] = shuffle<T::Math::kWordBytes, RotateFrom<Row * kColumns>>(
            all[Row * kColumns / kLanes + v], V{})),
       ...);
    }
  }
};

}  // namespace
}  // namespace kb::gemm
