#pragma once

#include "gemm/kernels/axpy.h"
#include "gemm/kernels/limits.h"
#include "gemm/kernels/merge.h"
#include "gemm/kernels/pack_b.h"
#include "gemm/kernels/tile.h"

// Instantiates the micro-kernels. Each tile costs compile time, so there are gaps in their sizes.
namespace kb::gemm {
namespace {

template <Dtype First, Dtype Second = First>
constexpr bool types_are(Dtype first, Dtype second) {
  return first == First && second == Second;
}
constexpr bool both_fp8(Dtype first, Dtype second) { return is_fp8(first) && is_fp8(second); }
constexpr bool one_is_u8(Dtype first, Dtype second) {
  return first == Dtype::u8 || second == Dtype::u8;
}
// An offset lets the first operand be signed or not.
constexpr bool second_is_i8(Dtype /*first*/, Dtype second) { return second == Dtype::i8; }

using Accepts = bool (*)(Dtype, Dtype);

template <class Kind, int Height, int Vectors, int LeastVectors>
constexpr void add_tiles(TileKernel& kernel) {
  kernel.heights |= 1U << Height;
  kernel.multiply[Height - 1][Vectors - 1] = Tile<Kind, Height, Vectors>::multiply;
  if constexpr (Vectors > LeastVectors) add_tiles<Kind, Height, Vectors - 1, LeastVectors>(kernel);
}

// Tiles of each of these heights, the first of which is MR, and of each width in this range.
template <class Kind, int Vectors, int LeastVectors, int Mr, int... Heights>
constexpr TileKernel tile_kernel(Accepts accepts, decltype(TileKernel::pack_b) pack) {
  using Math = typename Kind::A::Math;
  constexpr int kColumns = Math::kLanes / Kind::kSpread;
  TileKernel kernel = {{.mr = Mr,
                        .nr = Vectors * kColumns,
                        .kr = Kind::kSpread * Math::kWordDepth,
                        .vectors = Vectors,
                        .least_columns = LeastVectors * kColumns,
                        .accepts = accepts},
                       Kind::kSpread,
                       pack};
  add_tiles<Kind, Mr, Vectors, LeastVectors>(kernel);
  (add_tiles<Kind, Heights, Vectors, LeastVectors>(kernel), ...);
  return kernel;
}

// Tiles of every height up to MR, for whole panels.
template <class From, int Vectors, int... Below>
constexpr TileKernel prepacked_kernel(Accepts accepts, std::integer_sequence<int, Below...>) {
  return tile_kernel<PrepackedTiles<From>, Vectors, Vectors, sizeof...(Below) - Below...>(accepts,
                                                                                          nullptr);
}

// In axpy, B is the arithmetic's first operand.
template <class From, Accepts Operands, int... Heights>
constexpr AxpyKernel axpy_kernel() {
  using Math = typename From::Math;
  constexpr int kColumns = kAxpyVectors<From> * Math::kLanes;
  return {{.mr = sizeof...(Heights),
           .nr = kColumns,
           .kr = Math::kWordDepth,
           .vectors = kAxpyVectors<From>,
           .least_columns = kColumns,
           .heights = ((1U << Heights) | ...),
           .accepts = [](Dtype a, Dtype b) { return Operands(b, a); }},
          {multiply_axpy<From, Heights>...}};
}

// `Packer` lets two arithmetics with the same words share the code that packs them.
template <class Math, Dtype Type, Accepts Operands = types_are<Type>, class Packer = Math>
constexpr Family family_of(const char* name) {
  using From = Source<Math, Type>;
  using Packed = Source<Packer, Type>;
  using Isa = typename Math::Isa;
  constexpr int kRows = Isa::kTileRows;
  constexpr int kVectors = Isa::kTileVectors;
  constexpr int kLanes = Math::kLanes;
  // These convert too slowly for tiles that would convert a few words over and over.
  constexpr bool kConvertsQuickly = Type != kAnyFp8 && Type != kAnyByte;
  Family family = {
      .name = name,
      .element_bytes = From::kElementBytes,
      .word_bytes = Math::kWordBytes,
      .word_depth = Math::kWordDepth,
      .lanes = kLanes,
      .masks = Isa::kMasks,
      .plain = From::kElementBytes == Math::kWordBytes,
      .widens = From::kWidens,
      .offset = Math::kOffset,
      .wide =
          tile_kernel<WideTiles<Math>, kVectors, 1, kRows, 4, 3, 2, 1>(Operands, pack_b<Packed, 1>),
      // Tall, so that B is read as few times as can be.
      .prepacked = prepacked_kernel<From, 2>(
          Operands, std::make_integer_sequence<int, kRows * kVectors / 2>()),
      .pack_a = pack_a<Packed>,
      .pack_a_by_step = pack_a_by_step<Packed>,
      .transpose = transpose_words<Arithmetic<Isa, Unsigned<Math::kWordBytes>>>,
      .add = add_accumulators<Packer>,
      .merge = merge_accumulators<Packer>,
      .spin = spin<Packer>,
  };
  if constexpr (kConvertsQuickly) {
    family.dot = tile_kernel<SpreadTiles<From, kLanes>, kVectors, 1, kRows, 4, 1>(
        Operands, pack_b<Packed, kLanes>);
  } else {
    family.dot = tile_kernel<SpreadTiles<From, kLanes>, kVectors, 1, kRows, 1>(
        Operands, pack_b<Packed, kLanes>);
  }
  if constexpr (kConvertsQuickly && kVectors < kLanes) {
    family.skinny = tile_kernel<SpreadTiles<From, kVectors>, kVectors, 1, kRows, 4, 1>(
        Operands, pack_b<Packed, kVectors>);
  }
  // Few rows need more columns, so as not to wait for their own results.
  if constexpr (kConvertsQuickly && kVectors > 2) {
    family.prepacked_low =
        prepacked_kernel<From, kVectors>(Operands, std::make_integer_sequence<int, kRows>());
  }
  if constexpr (kAxpyVectors<From> != kVectors) {
    family.axpy = axpy_kernel<From, Operands, 1, 2>();
  } else if constexpr (kConvertsQuickly) {
    family.axpy = axpy_kernel<From, Operands, 1, 2, 3, 4, 5, 6>();
  } else {
    family.axpy = axpy_kernel<From, Operands, 1, 2, 3, 4>();
  }
  return family;
}

// What any instruction set can do with float arithmetic and 16-bit multiplies.
template <class Isa>
constexpr Family kBasicFamilies[] = {
    family_of<Floats<Isa, float>, Dtype::f32>("f32"),
    family_of<Floats<Isa, float>, Dtype::f16>("f16f32"),
    family_of<Floats<Isa, float>, Dtype::bf16>("bf16f32"),
    family_of<Floats<Isa, float>, kAnyFp8, both_fp8>("f8f32"),
    family_of<Int16Pairs<Isa>, Dtype::i8>("i8i16"),
    family_of<Int16Pairs<Isa>, kAnyByte, one_is_u8>("u8i16"),
    family_of<Floats<Isa, double>, Dtype::f64>("f64"),
};

// For an instruction that multiplies unsigned bytes by signed ones.
template <class Quads>
constexpr Family kMixedSignFamilies[] = {
    family_of<Quads, Dtype::i8, second_is_i8>("i8"),
    family_of<Mirrored<Quads>, Dtype::i8, types_are<Dtype::i8, Dtype::u8>, Quads>("u8"),
};

template <class Isa, int Count>
constexpr KernelTable table_of(const Family (&families)[Count]) {
  return {families, Count, read_memory<Isa>};
}

}  // namespace
}  // namespace kb::gemm
