#pragma once

#include "gemm/epilogue/functions.h"
#include "gemm/kernels/results.h"

// These work on a copy of the Merge, which their stores cannot alias.
namespace kb::gemm {
namespace {

template <class Math>
void add_accumulators(const char* from, int64_t vectors, char* to) {
  using V = typename Math::V;
  for (int64_t at = 0; at < vectors * int64_t{sizeof(V)}; at += sizeof(V)) {
    store(to + at, load<V>(to + at) + load<V>(from + at));
  }
}

// One pass for each step, over accumulators that are still in the first-level cache.
template <class Isa, class Accumulator>
__attribute__((noinline)) void apply_epilogue(const Merge& given) {
  const Merge merge = given;
  using V = Vector<Accumulator, Isa::kBytes>;
  const FusedSteps& epilogue = merge.update->epilogue;
  const int64_t row_bytes = merge.columns * sizeof(Accumulator);
  for (int i = 0; i < epilogue.count; ++i) {
    const FusedStep step = epilogue.steps[i];
    with_step<V>(
        step, [&](auto function) __attribute__((always_inline)) {
          for (int64_t at = 0; at < row_bytes; at += sizeof(V)) {
            V bias = {};
            if (step.function == FusedFunction::bias) {
              bias = Isa::template load_part<V>(merge.bias + at, least(row_bytes - at, sizeof(V)));
            }
            char* acc = merge.accumulators.data + at;
            for (int64_t row = 0; row < merge.rows; ++row, acc += merge.accumulators.stride) {
              store(acc, function(load<V>(acc), bias));
            }
          }
        });
  }
}

// A vector of C's elements, or the part of one that ends a row.
template <class Isa, bool Whole>
struct PlaceInC {
  char* data;
  int64_t bytes;

  template <class Stored>
  KB_INLINE Stored read() const {
    return Whole ? load<Stored>(data) : Isa::template load_part<Stored>(data, bytes);
  }
  KB_INLINE void write(auto value) const {
    Whole ? store(data, value) : Isa::store_part(data, value, bytes);
  }
};

// Calls visit(accumulators, PlaceInC) for each vector.
template <class Math, Dtype Result>
KB_INLINE void each_vector(const Merge& merge, auto visit) {
  using Isa = typename Math::Isa;
  constexpr int64_t kVectorBytes = Math::kLanes * size_of(Result);
  for (int64_t row = 0; row < merge.rows; ++row) {
    char* acc = merge.accumulators.data + row * merge.accumulators.stride;
    char* c = merge.c.data + row * merge.c.stride;
    int64_t left = merge.columns * size_of(Result);
    for (; left >= kVectorBytes; left -= kVectorBytes, acc += Isa::kBytes, c += kVectorBytes) {
      visit(acc, PlaceInC<Isa, true>{c});
    }
    if (left > 0) visit(acc, PlaceInC<Isa, false>{c, left});
  }
}

template <class Math, Dtype Result>
__attribute__((noinline)) void merge_as(const Merge& given) {
  using V = typename Math::V;
  using C = Results<Math, Result>;
  const Merge merge = given;
  const C results(merge.result);
  const Update& update = *merge.update;
  const bool has_epilogue = update.epilogue.count > 0;
  if (update.alpha != 1 || update.beta != 0) {
    const Scaling<Math> scaling(update);
    each_vector<Math, Result>(
        merge, [&](char* acc, auto c) __attribute__((always_inline)) {
          V x = load<V>(acc) * scaling.alpha;
          if (scaling.reads_c) {
            x += results.widen(c.template read<typename C::Stored>()) * scaling.beta;
          }
          has_epilogue ? store(acc, x) : c.write(results.narrow(x));
        });
    if (!has_epilogue) return;
  }
  if (has_epilogue) apply_epilogue<typename Math::Isa, typename Math::Signed>(given);
  each_vector<Math, Result>(
      merge, [&](const char* acc, auto c)
                 __attribute__((always_inline)) { c.write(results.narrow(load<V>(acc))); });
}

template <class Math>
void merge_accumulators(const Merge& merge) {
  // All arithmetics with the same accumulator share the code.
  using Plain = Arithmetic<typename Math::Isa, typename Math::Accumulator>;
  if constexpr (std::is_same_v<typename Math::Accumulator, float>) {
    if (is_fp8(merge.result)) return merge_as<Plain, kAnyFp8>(merge);
  }
  with_result_type<Math>(merge.result,
                         [&](auto type) { merge_as<Plain, decltype(type)::value>(merge); });
}

}  // namespace
}  // namespace kb::gemm
