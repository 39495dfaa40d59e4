// The kernels for AMD's GPUs. Their costs are estimates: none has been measured.
#pragma once

#include "../atom/dot.hpp"
#include "../atom/mfma.hpp"
#include "../atom/wmma.hpp"
#include "../feed/shifted.hpp"
#include "../pipeline/deep.hpp"
#include "../rewrite/split_batch.hpp"
#include "portable.hpp"

namespace pleat::catalogue {

// Weight gradients are small and their reductions long.
constexpr GemmConfig with_splits(GemmConfig config) {
  config.split_k = true;
  return config;
}

constexpr GemmConfig for_weight_gradient(GemmConfig config) {
  config.a_lanes = config.b_lanes = Along::k;
  return with_splits(config);
}

// The compiler gives up unrolling the gathers of both operands in a deeper step, and then keeps them in scratch memory.
constexpr GemmConfig for_two_gathers(GemmConfig config) {
  config.tile.k = detail::lesser(config.tile.k, 32);
  return config;
}

// With fewer than four planes, no swizzle of the LDS tile keeps both its loads and its stores free of bank conflicts.
constexpr GemmConfig with_four_planes_of_int8(GemmConfig config) {
  config.tile.k = 4 * detail::widest_vector<int8>;
  return config;
}

// For channels that come in multiples of 8, or are copied so.
template <class T, class Atom, GemmConfig Large, GemmConfig Small>
constexpr auto common_shapes() {
  constexpr int bytes = sizeof(T);
  using Channels = Tiled<Atom, ChannelVectors<>>;
  const auto forward = entry<T, Channels, Large>(10 * bytes);
  const auto channels =
      forward + only_if<bytes != 1>(entry<T, Channels, for_weight_gradient(Large), gradient()>(10 * bytes));
  return channels +
         // Each byte of a gather waits in a register of its own, and a large tile of int8 has too many.
         only_if<bytes == 1>(entry<T, Tiled<Atom, Runs>, with_four_planes_of_int8(Small)>(60)) +
         only_if<bytes != 1>(entry<T, Tiled<Atom, Runs>, Large>(60) +
                             entry<T, Tiled<Atom, PixelVectors<>>, Large>(10 * bytes) +
                             entry<T, Tiled<Atom, Runs>, for_weight_gradient(for_two_gathers(Large)), gradient()>(60) +
                             products<T, Atom, Large>(5 * bytes) + over_copies(channels) + behind<PadGroups>(forward));
}

// For odd channels. Those are mostly few, and their addresses take more registers.
template <class T, class Atom, GemmConfig Large, GemmConfig Small>
constexpr auto odd_shapes() {
  const double gathering = sizeof(T) == 1 ? 500 : 300;  // Single bytes can meet in a bank.
  return entry<T, Tiled<Atom, Scalars>, Small>(gathering) +
         only_if<sizeof(T) != 1>(entry<T, Tiled<Atom, Scalars>, for_weight_gradient(Small), gradient()>(120) +
                                 entry<T, Tiled<Atom, Scalars>, for_weight_gradient(Small), product>(120) +
                                 entry<T, Tiled<Atom, ChannelVectors<>, Scalars>, with_splits(Small), gradient()>(80) +
                                 with_taps_as_filters<T, Atom, Large>(10 * sizeof(T)));
}

template <class T, class Atom, GemmConfig Large, GemmConfig Small>
constexpr auto all_shapes() {
  return common_shapes<T, Atom, Large, Small>() + odd_shapes<T, Atom, Large, Small>();
}

// Two blocks of four waves share a compute unit's LDS and a SIMD's 512 registers.
template <class T, class Atom, int DepthBytes = 64>
constexpr auto instinct(double multiplying_cycles = sizeof(T) == 4 ? 8 : 0.5 * sizeof(T)) {
  return all_shapes<T, Atom, GemmConfig{.tile = {128, 128, DepthBytes / sizeof(T)}, .min_blocks = 2, .split_k = true},
                    GemmConfig{.tile = {64, 64, 64 / sizeof(T)}, .min_blocks = 2}>()
      .multiplying_in(multiplying_cycles);
}

// gfx908, gfx90a and gfx942.
template <class T>
constexpr auto cdna() {
  return instinct<T, Mfma<T>>();
}

// gfx908 and gfx90a: the narrower instructions for int8 and bfloat16 that CDNA began with.
template <class T>
constexpr auto cdna1() {
  return instinct<T, Mfma<T, 16 / sizeof(T)>>(sizeof(T));
}

// NCHW and CHWN: the taps along the width share a gather. Their shifts leave no vector of pixels aligned.
template <class T, class Atom, GemmTile Tile, GemmWarps Warps, int Blocks>
constexpr auto with_shifts() {
  constexpr GemmConfig config{.tile = Tile, .warps = Warps, .min_blocks = Blocks, .vector_stores = VectorStores::none};
  const auto whole = entry<T, Tiled<Atom, FarShifted<Runs>, Runs, Deep>, config, Promise{.rank = 2}>(60);
  return only_if<sizeof(T) == 2>(whole + behind<SplitBatch>(whole));
}

// For 16-bit types, from a tile that fills a compute unit to one that spreads a small layer over all of them. Eight
// waves give the largest half of their registers, and a third axis would take more than it leaves.
template <class T, class Atom>
constexpr auto range_of_tiles(double multiplying_cycles) {
  using Channels = Tiled<Atom, ChannelVectors<>, ChannelVectors<>, Deep>;
  using Pixels = Tiled<Atom, PixelVectors<>, PixelVectors<>, Deep>;
  constexpr GemmConfig large{.tile = {256, 256, 64}, .warps = {4, 2}, .split_k = true};
  constexpr GemmConfig half{.tile = {256, 128, 64}, .warps = {4, 2}, .split_k = true};
  constexpr GemmConfig square{.tile = {128, 128, 64}, .min_blocks = 2};
  constexpr GemmConfig narrow{.tile = {128, 64, 64}, .min_blocks = 2};
  constexpr GemmConfig small{.tile = {64, 64, 64}, .min_blocks = 2, .split_k = true};
  constexpr Promise planar{.rank = 2};
  return (entry<T, Channels, large, planar>(10) + entry<T, Channels, half, planar>(10) +
          entry<T, Channels, narrow, planar>(15) + entry<T, Tiled<Atom, ChannelVectors<>>, small, planar>(20) +
          entry<T, Pixels, large, planar>(15) + with_shifts<T, Atom, large.tile, large.warps, 1>() +
          with_shifts<T, Atom, square.tile, square.warps, 2>() + with_shifts<T, Atom, narrow.tile, narrow.warps, 2>() +
          entry<T, Channels, for_weight_gradient(large), gradient(2)>(15) +
          entry<T, Pixels, for_weight_gradient(square), gradient(2)>(10))
      .multiplying_in(multiplying_cycles);
}

// gfx90a and gfx942. gfx908 has too few registers.
template <class T>
constexpr auto cdna_deep() {
  return range_of_tiles<T, Mfma<T>>(1);
}

// gfx950. Its instructions are twice as deep as those of its forerunners, and so are the tiles in its 160 KiB of LDS.
template <class T>
constexpr auto cdna4() {
  return instinct<T, Mfma<T, sizeof(T) == 4 ? 4 : 64 / sizeof(T)>, 128>(sizeof(T) == 4 ? 8 : 0.25 * sizeof(T));
}

template <class T>
constexpr auto cdna4_deep() {
  return range_of_tiles<T, Mfma<T, 32>>(0.5);
}

// Blocks of eight waves share a workgroup processor. Each element of an odd channel has an address of its own, so the
// small tile is no deeper for int8.
template <class T, class Atom, int Blocks>
constexpr auto radeon() {
  return all_shapes<T, Atom,
                    GemmConfig{
                        .tile = {128, 128, 64 / sizeof(T)}, .warps = {4, 2}, .min_blocks = Blocks, .split_k = true},
                    GemmConfig{.tile = {64, 64, 32}, .min_blocks = 4}>() +
         with_shifts<T, Atom, GemmTile{128, 128, 32}, GemmWarps{4, 2}, Blocks>();
}

// gfx1100. Its operands take twice the registers of gfx1201's, which leaves room for three blocks.
template <class T>
constexpr auto rdna3() {
  return radeon<T, Rdna3Wmma<T>, 3>().multiplying_in(4);
}

// gfx1201.
template <class T>
constexpr auto rdna4() {
  return radeon<T, Rdna4Wmma<T>, 4>().multiplying_in(sizeof(T));
}

// For the GPUs and types that have no matrix instruction. A thread has 8 by 8 sums, which gfx906 has the registers for
// only with one block on a compute unit.
template <class T>
constexpr auto dots() {
  using Atom = Dot<detail::Choose<detail::same<T, bfloat16>, float, T>>;
  constexpr GemmConfig large{.tile = {128, 128, 4 * Atom::k}, .warps = {2, 4}, .split_k = true};
  constexpr GemmConfig small{.tile = {64, 64, 4 * Atom::k}, .warps = {2, 4}};
  return (common_shapes<T, Atom, large, GemmConfig{.tile = {64, 128, 4 * Atom::k}, .warps = {2, 4}}>() +
          only_if<sizeof(T) != 1>(odd_shapes<T, Atom, large, small>()))
      .multiplying_in(2.0 * sizeof(typename Atom::Operand));
}

// All but the portable and the direct ones. None multiplies in tf32.
template <Gpu G, class T>
  requires(G >= Gpu::gfx906)
constexpr auto own_to() {
  if constexpr (!detail::same<T, detail::ElementOf<T>>) {
    return List<>{};
  } else if constexpr (G == Gpu::gfx906 || (G >= Gpu::gfx1100 && detail::same<T, float>)) {
    return dots<T>();
  } else if constexpr (G == Gpu::gfx1100) {
    return rdna3<T>();
  } else if constexpr (G == Gpu::gfx1201) {
    return rdna4<T>();
  } else if constexpr (G == Gpu::gfx950 && sizeof(T) == 2) {
    return cdna4<T>() + cdna4_deep<T>();
  } else if constexpr (G >= Gpu::gfx90a && sizeof(T) == 2) {
    return cdna<T>() + cdna_deep<T>();
  } else if constexpr (G == Gpu::gfx950) {
    return cdna4<T>();
  } else if constexpr (G <= Gpu::gfx90a && (detail::same<T, int8> || (G == Gpu::gfx908 && detail::same<T, bfloat16>))) {
    return cdna1<T>();
  } else {
    return cdna<T>();
  }
}

}  // namespace pleat::catalogue
