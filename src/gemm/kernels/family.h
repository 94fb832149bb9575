#pragma once

#include "gemm/kernels/axpy.h"
#include "gemm/kernels/limits.h"
#include "gemm/kernels/merge.h"
#include "gemm/kernels/pack.h"
#include "gemm/kernels/tile.h"

// Instantiates the kernels. Each tile costs compile time, so heights come only in steps.
namespace kb::native {
namespace {

template <class F, int Spread, int Height, int Vectors = F::Isa::kTileVectors>
constexpr void add_tiles(Tiles& tiles) {
  tiles.multiply[Height - 1][Vectors - 1] = Tile<F, Spread, Height, Vectors>::multiply;
  if constexpr (Vectors > 1) add_tiles<F, Spread, Height, Vectors - 1>(tiles);
}

template <class F, int Spread>
constexpr Tiles tiles_of() {
  Tiles tiles = {Spread, pack<F, Spread>};
  using Reads = std::conditional_t<Spread == 1, Words<typename F::Math>, F>;
  add_tiles<Reads, Spread, kTileRows>(tiles);
  add_tiles<Reads, Spread, 1>(tiles);
  add_tiles<Reads, Spread, 4>(tiles);
  if constexpr (Spread == 1) {
    add_tiles<Reads, Spread, 3>(tiles);
    add_tiles<Reads, Spread, 2>(tiles);
  }
  return tiles;
}

template <class Math, Element Operand>
constexpr Family family_of(const char* name) {
  using F = Format<Math, Operand>;
  constexpr int kVectors = Math::Isa::kTileVectors;
  Family family = {
      .name = name,
      .operand = Operand,
      .element_bytes = F::kElementBytes,
      .word_bytes = Math::kWordBytes,
      .word_depth = Math::kWordDepth,
      .lanes = Math::kLanes,
      .tile_vectors = kVectors,
      .axpy_vectors = kAxpyVectors<F>,
      .masks = Math::Isa::kMasks,
      .plain = F::kElementBytes == Math::kWordBytes,
      .widens = F::kWidens,
      .offset = Math::kOffset,
      .wide = tiles_of<F, 1>(),
      .dot = tiles_of<F, Math::kLanes>(),
      .axpy = {multiply_axpy<F, 1>, multiply_axpy<F, 2>},
      .stage = stage<F>,
      .stage_steps = stage_steps<F>,
      .transpose = transpose_words<Math>,
      .add = add_sums<Math>,
      .merge = merge_sums<Math>,
      .spin = spin<Math>,
  };
  if constexpr (kVectors < Math::kLanes) family.skinny = tiles_of<F, kVectors>();
  if constexpr (kAxpyVectors<F> == kVectors) {
    family.axpy[2] = multiply_axpy<F, 3>;
    family.axpy[3] = multiply_axpy<F, 4>;
    family.axpy[4] = multiply_axpy<F, 5>;
    family.axpy[kTileRows - 1] = multiply_axpy<F, kTileRows>;
  }
  return family;
}

// What any instruction set can do with float arithmetic and 16-bit multiplies.
template <class Isa>
constexpr Family kBasicFamilies[] = {
    family_of<Floats<Isa, float>, Element::f32>("f32"),
    family_of<Floats<Isa, float>, Element::f16>("f16f32"),
    family_of<Floats<Isa, float>, Element::bf16>("bf16f32"),
    family_of<Int16Pairs<Isa>, Element::i8>("i8i16"),
    family_of<Floats<Isa, double>, Element::f64>("f64"),
};

template <class Isa, int Count>
constexpr KernelTable table_of(const Family (&families)[Count]) {
  return {families, Count, read_memory<Isa>};
}

}  // namespace
}  // namespace kb::native
