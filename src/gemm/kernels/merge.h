#pragma once

#include "gemm/epilogue/functions.h"
#include "gemm/kernels/narrow.h"

namespace kb::native {
namespace {

template <class Math>
void add_sums(const char* from, int64_t vectors, char* to) {
  using V = typename Math::V;
  for (int64_t at = 0; at < vectors * int64_t{sizeof(V)}; at += sizeof(V)) {
    store(to + at, load<V>(to + at) + load<V>(from + at));
  }
}

template <class Math, Element Result>
KB_INLINE void store_narrowed(const Merge merge) {
  using Isa = typename Math::Isa;
  using V = typename Math::V;
  constexpr int64_t kLanes = Math::kLanes;
  for (int64_t row = 0; row < merge.rows; ++row) {
    const char* from = merge.sums.data + row * merge.sums.stride;
    char* to = merge.c.data + row * merge.c.stride;
    int64_t left = merge.columns;
    for (; left >= kLanes; left -= kLanes, from += sizeof(V), to += kLanes * bytes_of(Result)) {
      store(to, narrow<Isa, Result>(load<V>(from)));
    }
    if (left > 0) Isa::store_part(to, narrow<Isa, Result>(load<V>(from)), left * bytes_of(Result));
  }
}

// One pass for each step, over sums that are still in the first-level cache.
template <class Isa, class Sum>
__attribute__((noinline)) void apply_epilogue(const Merge merge) {
  using V = Vector<Sum, Isa::kBytes>;
  const int64_t row_bytes = merge.columns * sizeof(Sum);
  for (int i = 0; i < merge.epilogue->count; ++i) {
    const FusedStep step = merge.epilogue->steps[i];
    with_step<V>(
        step, [&](auto function) __attribute__((always_inline)) {
          for (int64_t at = 0; at < row_bytes; at += sizeof(V)) {
            V bias = {};
            if (step.function == FusedFunction::bias) {
              bias = Isa::template load_part<V>(merge.bias + at, least(row_bytes - at, sizeof(V)));
            }
            char* sums = merge.sums.data + at;
            for (int64_t row = 0; row < merge.rows; ++row, sums += merge.sums.stride) {
              store(sums, function(load<V>(sums), bias));
            }
          }
        });
  }
}

template <class Math>
void merge_sums(const Merge& merge) {
  if (merge.epilogue->count > 0) {
    apply_epilogue<typename Math::Isa, typename Math::SignedSum>(merge);
  }
  with_result_type<Math>(
      merge.result, [&](auto type) __attribute__((always_inline)) {
        store_narrowed<Math, decltype(type)::value>(merge);
      });
}

}  // namespace
}  // namespace kb::native
