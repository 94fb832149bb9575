#pragma once

#include "gemm/kernels/vectors.h"

// The policies by which a tile T prefetches its operands. One is made for each strip. Along K, the
// tile asks it how many of the steps that are left to take in one go, and tells it of each if it
// wants.
namespace kb::gemm {
namespace {

// Follows the rows of A, and brings in the next block of B meanwhile.
template <class T>
class PrefetchByLine {
 public:
  using Offsets = typename T::Offsets;

  KB_INLINE PrefetchByLine(TilePrefetches& all, int64_t strip)
      : plan_(all.by_line), ahead_(plan_.rows.data + strip * plan_.rows.next), jump_(plan_.jump) {}

  KB_INLINE int64_t before_steps(int64_t left, const Offsets& rows_of_a) {
    if (!is_enabled()) return left;
    const int64_t early_steps = left - plan_.late_steps;
    if (early_steps <= 0) {
      ahead_ += jump_;
      jump_ = 0;
    }
    if constexpr (kStepsPerLine == 1) return early_steps > 0 ? early_steps : left;
    at_step(rows_of_a);
    if constexpr (T::kSpread == 1) advance(plan_.next_b);
    return least(left, kStepsPerLine);
  }
  KB_INLINE bool wants_steps() const { return kStepsPerLine == 1 && is_enabled(); }
  KB_INLINE void at_step(const Offsets& rows_of_a) {
    KB_UNROLL for (int r = 0; r < T::kHeight; ++r) {
      prefetch(T::kSpread > 1 ? rows_of_a.of(ahead_, r) : ahead_ + r * plan_.rows.stride);
    }
    ahead_ += plan_.step;
    keep_in_register(ahead_);
  }
  KB_INLINE void after_strip() {}

 private:
  static constexpr int kStepsPerLine = kCacheLine / T::kStepBytesOfA;

  // With one multiplication for each cache line, the loads run far enough ahead by themselves.
  KB_INLINE bool is_enabled() const { return T::kVectors * kStepsPerLine > 1 && plan_.enabled; }

  static KB_INLINE void advance(Lookahead& ahead) {
    if (ahead.runs <= 0) return;
    const int64_t end = least(ahead.offset + ahead.burst_bytes, ahead.run_bytes);
    for (; ahead.offset < end; ahead.offset += kCacheLine) prefetch(ahead.run + ahead.offset);
    if (end == ahead.run_bytes) {
      ahead.run += ahead.stride;
      ahead.offset = 0;
      --ahead.runs;
    }
  }

  decltype(TilePrefetches::by_line)& plan_;
  const char* ahead_;
  int64_t jump_;  // Until it has been made.
};

// Follows one stream of memory at an even pace, so that loading it hides behind the multiplying.
template <class T>
class PrefetchByStep {
 public:
  KB_INLINE PrefetchByStep(TilePrefetches& all, int64_t /*strip*/)
      : plan_(all.by_step), next_(plan_.next), step_(plan_.step) {}

  KB_INLINE int64_t before_steps(int64_t left, const typename T::Offsets&) { return left; }
  KB_INLINE bool wants_steps() const { return step_ != 0; }
  KB_INLINE void at_step(const typename T::Offsets&) {
    KB_UNROLL for (int i = 0; i < kLines; ++i) prefetch(next_ + i * kCacheLine);
    next_ += step_;
    keep_in_register(next_);
  }
  KB_INLINE void after_strip() { plan_.next = next_; }

 private:
  static constexpr int kLines = divide_up(T::kStepBytesOfB, kCacheLine);

  decltype(TilePrefetches::by_step)& plan_;
  const char* next_;
  int64_t step_;
};

// What a tile will add and write, where that is far away and the tile lasts long enough to fetch
// it.
template <class T>
KB_INLINE void prefetch_output(const TileCall& call, int64_t strip, int64_t panel) {
  const auto fetch = [&](auto rows, int64_t panel_bytes) __attribute__((always_inline)) {
    if (rows.data == nullptr) return;
    const char* row = rows.data + strip * rows.next + panel * panel_bytes;
    for (int r = 0; r < T::kHeight; ++r, row += rows.stride) {
      for (int64_t at = 0; at < panel_bytes; at += kCacheLine) prefetch(row + at);
    }
  };
  fetch(call.output.addend, T::kVectors * T::Isa::kBytes);
  fetch(call.prefetch.output.rows, call.prefetch.output.panel_bytes);
}

}  // namespace
}  // namespace kb::gemm
