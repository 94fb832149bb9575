#pragma once

#include "gemm/kernels/arithmetic.h"

// Loops that do nothing but multiply, or nothing but read: the two sides of the roofline.
namespace kb::gemm {
namespace {

template <class T>
KB_INLINE void hide_from_optimiser(T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

template <class Math>
int64_t spin(int64_t rounds) {
  using V = typename Math::V;
  constexpr int kWidth = Math::Isa::kTileVectors;
  constexpr int kChains = Math::Isa::kTileRows * kWidth;
  // Ordinary values in every type, as zeros draw less power and can run at a higher clock.
  V memory[kChains];
  for (int i = 0; i < kChains; ++i) {
    memory[i] = (V)(Vector<uint32_t, sizeof(V)>{} + (0x3e35be93U + 0x00070005U * i));
  }
  hide_from_optimiser(memory);
  V acc[kChains];
  KB_UNROLL for (int i = 0; i < kChains; ++i) acc[i] = memory[i];
  V a = memory[0];
  const V b = memory[1];
  for (int64_t round = 0; round < rounds; ++round) {
    KB_UNROLL for (int i = 0; i < kChains; ++i) {
      Math::Isa::conceal(a);  // or a product that is not fused would be computed only once
      acc[i] = Math::multiply_add(acc[i], a, b);
    }
  }
  KB_UNROLL for (int i = 0; i < kChains; ++i) memory[i] = acc[i];
  hide_from_optimiser(memory);
  return rounds * kChains;
}

// Several streams at once keep more reads in flight than one does.
template <class Isa>
void read_memory(const char* data, int64_t bytes, bool ask_ahead) {
  using V = Vector<uint32_t, Isa::kBytes>;
  constexpr int kStreams = 4;
  constexpr int64_t kDistance = 2048;
  const int64_t length = bytes / kStreams;
  V seen[kStreams] = {};
  for (int64_t at = 0; at < length; at += kCacheLine) {
    KB_UNROLL for (int s = 0; s < kStreams; ++s) {
      const char* line = data + s * length + at;
      if (ask_ahead) prefetch(line + kDistance);
      KB_UNROLL for (int i = 0; i < kCacheLine; i += sizeof(V)) seen[s] |= load<V>(line + i);
    }
  }
  V all = seen[0] | seen[1] | seen[2] | seen[3];
  hide_from_optimiser(all);
}

}  // namespace
}  // namespace kb::gemm
