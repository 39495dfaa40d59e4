// The kernels that any GPU can run.
#pragma once

#include "../../utility/arch/gpu.hpp"
#include "../algorithm/direct/direct.hpp"
#include "../algorithm/tiled/tiled.hpp"
#include "../atom/fma.hpp"
#include "../rewrite/col2im.hpp"
#include "../rewrite/im2col.hpp"
#include "../rewrite/pad_groups.hpp"
#include "../rewrite/repack_matrices.hpp"
#include "../rewrite/shuffle.hpp"
#include "list.hpp"

namespace pleat::catalogue {

// Kernels that read vectors of channels, for activations that have none. They need no further instance.
template <class AnyList>
constexpr auto over_copies(const AnyList& list) {
  return behind<Repack>(list) + behind<Im2col>(list);
}

// With a result that lies in planes, whatever the source.
template <class Config>
constexpr Config planar(Config config) {
  config.vector_stores = VectorStores::along_m;
  return config;
}

// For layers of few filters, whose taps then fill a tile's columns.
template <class T, class Atom, GemmConfig Config>
constexpr auto with_taps_as_filters(double loading_cycles) {
  using Channels = Tiled<Atom, ChannelVectors<>>;
  const auto from_rows = entry<T, With<Shuffle, Channels>, Config>(loading_cycles) +
                         entry<T, With<Col2im, Channels>, planar(Config)>(loading_cycles);
  return from_rows + behind<Repack>(from_rows);
}

// A GEMM whose operands both lie along k, or are copied so.
template <class T, class Atom, GemmConfig Config>
constexpr auto products_along_k(double loading_cycles) {
  const auto in_place = entry<T, Tiled<Atom, ChannelVectors<>>, Config, product>(loading_cycles);
  return in_place + behind<RepackMatrices<>>(in_place);
}

// GEMM's forms. The fourth is the second with A and B swapped.
template <class T, class Atom, GemmConfig Config>
constexpr auto products(double loading_cycles) {
  return products_along_k<T, Atom, Config>(loading_cycles) +
         entry<T, Tiled<Atom, PixelVectors<>, ChannelVectors<>>, Config, product>(loading_cycles) +
         entry<T, Tiled<Atom, PixelVectors<>>, Config, product>(loading_cycles);
}

// Between them they take any problem, with no workspace and at any alignment.
template <class T>
constexpr auto portable() {
  using Any = Tiled<Fma<T>, Portable>;
  constexpr GemmConfig forward{.tile = {64, 64, 8}, .b_lanes = Along::k, .vector_stores = VectorStores::none};
  constexpr GemmConfig split{.tile = {64, 64, 8},
                             .a_lanes = Along::k,
                             .b_lanes = Along::k,
                             .vector_stores = VectorStores::none,
                             .split_k = true};
  return (entry<T, Any, forward>(400) + entry<T, Any, forward, Promise{.wide = true}>(800) +
          entry<T, Tiled<Fma<T>, Scalars>, forward>(350) +
          only_if<!detail::same<T, int8>>(
              entry<T, Any, split, gradient()>(400) +
              entry<T, Any, split, Promise{.role = Role::weight_gradient, .wide = true}>(800) +
              entry<T, Any, split, product>(300) +
              entry<T, Any, split, Promise{.role = Role::product, .wide = true}>(600)))
      .multiplying_in(10);
}

// True fp32. Each thread has 8 by 8 sums.
template <class T>
constexpr auto fma() {
  constexpr GemmConfig square{.tile = {128, 128, 16}, .warps = {2, 4}, .min_blocks = 2, .split_k = true};
  constexpr GemmConfig tall{.tile = {128, 64, 16}, .warps = {2, 2}, .min_blocks = 3, .split_k = true};
  return only_if<detail::same<T, float>>(
             entry<T, Tiled<Fma<T>, Runs>, square, Promise{.rank = 2}>(75) + entry<T, Tiled<Fma<T>, Runs>, tall>(55) +
             entry<T, Tiled<Fma<T>, ChannelVectors<>>, tall>(55) +
             entry<T, Tiled<Fma<T>, ChannelVectors<>>, tall, gradient()>(55) + products<T, Fma<T>, square>(20))
      .multiplying_in(9.5);
}

// The bounds on blocks are NVIDIA's. Under them, AMD's compiler would spill on gfx906 and gfx908.
template <class T, Role R, class Feed, int Columns, int Depth, bool Amd, int Rank = 2>
struct DirectEntries {
  template <int Strip, int Taps, int MinBlocks, int Rows = 1, bool Borders = false>
  static constexpr auto with() {
    // Only large filters gain. On AMD it would take a hundred more registers.
    constexpr bool skips = R == Role::correlation && Taps > 3 && !Amd && !Borders;
    return entry<T, Direct<Feed, Rank>,
                 DirectConfig{.strip = Strip,
                              .taps = Taps,
                              .columns = Columns,
                              .depth = Depth,
                              .rows = Rows,
                              .min_blocks = Amd ? MinBlocks / 2 : MinBlocks,
                              .skips_padding = skips},
                 Promise{.role = R, .rank = Rank, .borders = Borders}>();
  }

  template <int Strip, int Taps, int MinBlocks>
  static constexpr auto bordered() {
    return with<Strip, Taps, MinBlocks, 1, true>();
  }
};

// For depthwise layers of video and of scans, and for any other narrow groups there.
template <class T, bool Amd>
constexpr auto direct_in_volumes() {
  constexpr int columns = 8 / sizeof(T);
  using Depthwise = DirectEntries<T, Role::correlation, ChannelVectors<8>, columns, 0, Amd, 3>;
  using Single = DirectEntries<T, Role::correlation, Scalars, 1, 1, Amd, 3>;
  using DepthwiseSums = DirectEntries<T, Role::weight_gradient, ChannelVectors<8>, columns, 0, Amd, 3>;
  using SingleSums = DirectEntries<T, Role::weight_gradient, Scalars, 1, 1, Amd, 3>;
  return Depthwise::template with<14, 3, 3>() + Depthwise::template with<7, 7, 4>() +
         Single::template with<14, 3, 7>() + Single::template with<14, 7, 6>() +
         DepthwiseSums::template with<14, 3, 3>() + SingleSums::template with<14, 3, 5, 3>();
}

// Images mostly have sides of 7 times a power of two, and filters up to 3 or 7 taps.
template <class T, bool Amd = detail::compiling_for_amd>
constexpr auto direct() {
  constexpr Role forward = Role::correlation;
  constexpr Role weights = Role::weight_gradient;
  constexpr int columns = 8 / sizeof(T);
  constexpr int group_strip = 28 / sizeof(T);
  using Depthwise = DirectEntries<T, forward, ChannelVectors<8>, columns, 0, Amd>;
  using Groups = DirectEntries<T, forward, ChannelVectors<4 * sizeof(T)>, 4, 4, Amd>;
  using Single = DirectEntries<T, forward, Scalars, 1, 1, Amd>;
  using Fours = DirectEntries<T, forward, Scalars, 4, 1, Amd>;  // In scalars, a deeper step would save no load.
  using DepthwiseSums = DirectEntries<T, weights, ChannelVectors<8>, columns, 0, Amd>;
  using GroupSums = DirectEntries<T, weights, ChannelVectors<4 * sizeof(T)>, 4, 4, Amd>;
  using SingleSums = DirectEntries<T, weights, Scalars, 1, 1, Amd>;
  using SumsOfFours = DirectEntries<T, weights, Scalars, 4, 4, Amd>;
  return only_if<!detail::same<T, int8>>(
      Depthwise::template with<14, 7, 3>() + Depthwise::template with<7, 7, 4>() +
      Depthwise::template with<14, 3, 4>() + Groups::template with<group_strip, 3, 3>() +
      Single::template with<28, 7, 4>() + Single::template with<28, 3, 5>() + Single::template with<28, 1, 5>() +
      Single::template with<14, 7, 7>() + Single::template with<14, 3, 8>() + Single::template with<7, 7, 8>() +
      Fours::template with<14, 3, 4>() + DepthwiseSums::template with<14, 7, 3>() +
      DepthwiseSums::template with<14, 3, 4>() + GroupSums::template with<group_strip, 3, 3>() +
      SingleSums::template with<14, 7, 5, 4>() + SingleSums::template with<14, 3, 7, 3>() +
      SumsOfFours::template with<7, 3, 3>() + direct_in_volumes<T, Amd>());
}

}  // namespace pleat::catalogue
