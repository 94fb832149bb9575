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
  KB_INLINE PrefetchByLine(TilePrefetches& all, int64_t strip)
      : plan_(all.by_line), ahead_(plan_.rows.data + strip * plan_.rows.next) {}

  KB_INLINE int64_t before_steps(int64_t left, const typename T::Offsets& rows_of_a) {
    // With one multiplication for each cache line, the loads run far enough ahead by themselves.
    if (T::kVectors * kStepsPerLine == 1 || !plan_.enabled) return left;
    const char* first = left > plan_.late_steps ? ahead_ : ahead_ + plan_.jump;
    KB_UNROLL for (int r = 0; r < T::kHeight; ++r) {
      prefetch(T::kSpread > 1 ? rows_of_a.of(first, r) : first + r * plan_.rows.stride);
    }
    ahead_ += plan_.step;
    keep_in_register(ahead_);
    if constexpr (T::kSpread == 1) advance(plan_.next_b);
    return least(left, kStepsPerLine);
  }
  static constexpr bool wants_steps() { return false; }
  KB_INLINE void at_step() {}
  KB_INLINE void after_strip() {}

 private:
  static constexpr int kStepsPerLine = kCacheLine / T::kStepBytesOfA;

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
};

// Follows one stream of memory at an even pace, so that loading it hides behind the multiplying.
template <class T>
class PrefetchByStep {
 public:
  KB_INLINE PrefetchByStep(TilePrefetches& all, int64_t /*strip*/)
      : plan_(all.by_step), next_(plan_.next), step_(plan_.step) {}

  KB_INLINE int64_t before_steps(int64_t left, const typename T::Offsets&) { return left; }
  KB_INLINE bool wants_steps() const { return step_ != 0; }
  KB_INLINE void at_step() {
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
