#include "backends/common/narrow.h"

#include <fmt/core.h>

#include <algorithm>

#include "gemm/epilogue/half.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace kb {
namespace {

template <class From, class To>
using Pass = void (*)(const From*, To*, int64_t);

template <auto convert, class From, class To>
[[gnu::always_inline]] inline void convert_all(const From* from, To* to, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) to[i] = convert(from[i]);
}

constexpr int8_t low_byte(int32_t value) { return static_cast<int8_t>(value); }
constexpr uint8_t plus_128(uint8_t bits) { return bits ^ 0x80; }

#ifdef __x86_64__
template <auto convert, class From, class To>
[[gnu::target("avx2")]] void convert_with_avx2(const From* from, To* to, int64_t count) {
  convert_all<convert>(from, to, count);
}

template <auto convert, class From, class To>
[[gnu::target("avx512bw,avx512vl")]] void convert_with_avx512(const From* from, To* to,
                                                              int64_t count) {
  convert_all<convert>(from, to, count);
}

// Compilers do not find this instruction by themselves.
[[gnu::target("avx2,f16c")]] void convert_with_f16c(const float* from, uint16_t* to,
                                                    int64_t count) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
  }
  for (; i < count; ++i) to[i] = f16_from_f32(from[i]);
}
#endif

template <auto convert, class From, class To>
Pass<From, To> fastest_pass() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return convert_with_avx512<convert>;
  if (__builtin_cpu_supports("avx2")) return convert_with_avx2<convert>;
#endif
  return [](const From* from, To* to, int64_t count) { convert_all<convert>(from, to, count); };
}

Pass<float, uint16_t> fastest_f16_pass() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return convert_with_f16c;
#endif
  return fastest_pass<f16_from_f32, float, uint16_t>();
}

template <class From, class To>
void share_out(Pass<From, To> pass, const void* source, void* target, int64_t count, int threads) {
  constexpr int64_t kLeastPerThread = 8192;  // Less is done sooner than a thread joins in.
  const auto* const from = static_cast<const From*>(source);
  auto* const to = static_cast<To*>(target);
  if (threads == 1 || count < 2 * kLeastPerThread) return pass(from, to, count);
  const int64_t share = std::max(kLeastPerThread, (count / threads + 64) / 64 * 64);
  // The whole team, even if some have no share: libgomp ends the threads that a region leaves out.
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int64_t first = 0; first < count; first += share) {
    pass(from + first, to + first, std::min(share, count - first));
  }
}

}  // namespace

void narrow(const void* accumulators, void* results, Dtype result, int64_t count, int threads) {
  const auto run = [&](auto pass) { share_out(pass, accumulators, results, count, threads); };
  if (result == Dtype::i8) return run(fastest_pass<low_byte, int32_t, int8_t>());
  run(result == Dtype::f16 ? fastest_f16_pass() : fastest_pass<bf16_from_f32, float, uint16_t>());
}

std::string narrowing_note(Dtype result) {
  return fmt::format("includes our pass from {} to {}", name_of(accumulator_of(result)),
                     name_of(result));
}

void shift_to_unsigned(const void* values, void* shifted, int64_t count, int threads) {
  share_out(fastest_pass<plus_128, uint8_t, uint8_t>(), values, shifted, count, threads);
}

}  // namespace kb
