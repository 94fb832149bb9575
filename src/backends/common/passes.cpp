#include "backends/common/passes.h"

#include <algorithm>

#include "gemm/epilogue/fp8.h"
#include "gemm/epilogue/half.h"
#include "runtime/team.h"
#include "support/error.h"
#include "support/rounding.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace kb {
namespace {

using Conversion = void (*)(const void* source, void* target, int64_t count);

template <class From, class To>
From argument_of(To (*)(From));

template <auto convert>
[[gnu::always_inline]] inline void convert_all(const void* source, void* target, int64_t count) {
  const auto* const from = static_cast<const decltype(argument_of(convert))*>(source);
  auto* const to = static_cast<decltype(convert({}))*>(target);
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) to[i] = convert(from[i]);
}

constexpr int8_t low_byte(int32_t value) { return static_cast<int8_t>(value); }
constexpr int32_t sign_extended(int8_t value) { return value; }
constexpr uint8_t plus_128(uint8_t bits) { return bits ^ 0x80; }

#ifdef __x86_64__
template <auto convert>
[[gnu::target("avx2")]] void convert_with_avx2(const void* source, void* target, int64_t count) {
  convert_all<convert>(source, target, count);
}

template <auto convert>
[[gnu::target("avx512bw,avx512vl")]] void convert_with_avx512(const void* source, void* target,
                                                              int64_t count) {
  convert_all<convert>(source, target, count);
}

// Compilers do not find this instruction by themselves.
[[gnu::target("avx2,f16c")]] void convert_with_f16c(const void* source, void* target,
                                                    int64_t count) {
  const auto* const from = static_cast<const float*>(source);
  auto* const to = static_cast<uint16_t*>(target);
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
  }
  for (; i < count; ++i) to[i] = f16_from_f32(from[i]);
}
#endif

template <auto convert>
Conversion vectorised() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return convert_with_avx512<convert>;
  if (__builtin_cpu_supports("avx2")) return convert_with_avx2<convert>;
#endif
  return [](const void* from, void* to, int64_t count) { convert_all<convert>(from, to, count); };
}

Conversion conversion_between(Dtype from, Dtype to) {
  const bool widens = to == accumulator_of(to);
  switch (widens ? from : to) {
    case Dtype::u8:
      return vectorised<plus_128>();
    case Dtype::i8:
      return widens ? vectorised<sign_extended>() : vectorised<low_byte>();
    case Dtype::f16:
#ifdef __x86_64__
      if (!widens && __builtin_cpu_supports("avx2")) return convert_with_f16c;
#endif
      return widens ? vectorised<f32_from_f16>() : vectorised<f16_from_f32>();
    case Dtype::bf16:
      return widens ? vectorised<f32_from_bf16>() : vectorised<bf16_from_f32>();
    case Dtype::f8e4m3:
      return widens ? vectorised<F8e4m3::widen>() : vectorised<F8e4m3::narrow>();
    case Dtype::f8e5m2:
      return widens ? vectorised<F8e5m2::widen>() : vectorised<F8e5m2::narrow>();
    default:
      throw Error("there is no pass from {} to {}", name_of(from), name_of(to));
  }
}

// The whole team or one thread: libgomp ends the threads that a region leaves out.
int threads_worth_using(const View& view, int threads) {
  constexpr int64_t kLeastShared = 16384;  // Fewer elements are done before a thread joins in.
  return view.matrices * view.rows * view.columns < kLeastShared ? 1 : threads;
}

template <class Element>
void transpose_elements(const void* source, const View& from, void* target, const View& to,
                        int threads) {
  constexpr int64_t kTile = 16;  // So that the lines of both sides stay in L1.
  const int64_t rows = to.stored_rows(), columns = to.stored_columns();
  const int64_t from_step = from.leading_dimension(), to_step = to.leading_dimension();
  const int64_t down = divide_up(rows, kTile), across = divide_up(columns, kTile);
  for_each_on_team(threads, to.matrices * down * across, [=](int64_t tile, int) {
    const int64_t matrix = tile / (down * across);
    const int64_t top = tile / across % down * kTile, left = tile % across * kTile;
    const auto* const in = static_cast<const Element*>(source) + from.index(matrix, 0, 0);
    auto* const out = static_cast<Element*>(target) + to.index(matrix, 0, 0);
    const int64_t bottom = std::min(top + kTile, rows), right = std::min(left + kTile, columns);
    for (int64_t i = top; i < bottom; ++i) {
      for (int64_t j = left; j < right; ++j) out[i * to_step + j] = in[j * from_step + i];
    }
  });
}

}  // namespace

void convert_matrices(const void* source, const View& from, void* target, const View& to,
                      int threads) {
  const Conversion convert = conversion_between(from.format.type, to.format.type);
  const int64_t count = to.matrices * to.rows * to.columns;
  const int64_t length = from.padding == 0 && to.padding == 0 ? count : to.stored_columns();
  run_on_team(threads_worth_using(to, threads), [&](int thread, int team) {
    const int64_t share = round_up(divide_up(count, team), 64);
    const int64_t end = std::min(count, (thread + 1) * share);
    for (int64_t at = thread * share, row = at / length; at < end; at = ++row * length) {
      convert(static_cast<const std::byte*>(source) + from.format.bytes_of(at + row * from.padding),
              static_cast<std::byte*>(target) + to.format.bytes_of(at + row * to.padding),
              std::min(end, (row + 1) * length) - at);
    }
  });
}

void transpose_matrices(const void* source, const View& from, void* target, const View& to,
                        int threads) {
  const int64_t size = size_of(to.format.type);
  const auto pass = size == 1   ? transpose_elements<uint8_t>
                    : size == 2 ? transpose_elements<uint16_t>
                    : size == 4 ? transpose_elements<uint32_t>
                                : transpose_elements<uint64_t>;
  pass(source, from, target, to, threads_worth_using(to, threads));
}

}  // namespace kb
