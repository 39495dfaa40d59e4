// What AMD's families list. They differ in their atom and their tiles.
#pragma once

#include "instance.hpp"

namespace pleat::detail {

struct AmdTiles {
  GemmConfig large;
  GemmConfig small;  // For odd channels, which are mostly few, and whose addresses take more registers.
};

// Blocks of eight waves share a workgroup processor. Each element of an odd channel has an address of its own, so the
// small tile is no deeper for int8.
template <class T, int Blocks>
inline constexpr AmdTiles rdna_tiles{
    .large = {.tile = {128, 128, 64 / sizeof(T)}, .warps = {4, 2}, .min_blocks = Blocks, .split_k = true},
    .small = {.tile = {64, 64, 32}, .warps = {2, 2}, .min_blocks = 4}};

// Weight gradients are small and their reductions long.
constexpr GemmConfig for_weight_gradient(GemmConfig config) {
  config.a_lanes = config.b_lanes = Along::k;
  config.split_k = true;
  return config;
}

// With fewer than four planes, no swizzle of the LDS tile keeps both its loads and its stores free of bank conflicts.
constexpr GemmConfig with_four_planes_of_int8(GemmConfig config) {
  config.tile.k = 4 * widest_vector<int8>;
  return config;
}

inline namespace PLEAT_BACK_END {

// For channels that come in multiples of 8. The costs are estimates: none has been measured.
template <AmdTiles Tiles, class T, class Atom>
void list_common_shapes(const TiledKernels<T, Atom>& kernels) {
  constexpr int bytes = sizeof(T);
  kernels.template add<Tiles.large, Variant{.reading = Reading::channels}>(10 * bytes);
  // Each byte of a gather waits in a register of its own, and a large tile of int8 has too many.
  constexpr GemmConfig gather = same<T, int8> ? with_four_planes_of_int8(Tiles.small) : Tiles.large;
  kernels.template add<gather, Variant{.reading = Reading::runs}>(60);
  if constexpr (!same<T, int8>) {
    kernels.template add<Tiles.large, Variant{.reading = Reading::pixels}>(10 * bytes);
    kernels.template add<for_weight_gradient(Tiles.large),
                         Variant{.role = Role::weight_gradient, .reading = Reading::channels}>(10 * bytes);
    kernels.template add<for_weight_gradient(Tiles.large),
                         Variant{.role = Role::weight_gradient, .reading = Reading::runs}>(60);
    kernels.template add_products<Tiles.large>(5 * bytes);
  }
}

// Matrix units are worth kernels for the other shapes too.
template <AmdTiles Tiles, class T, class Atom>
void list_all_shapes(const TiledKernels<T, Atom>& kernels) {
  list_common_shapes<Tiles>(kernels);
  kernels.template add<Tiles.small, Variant{}>(200);
  if constexpr (!same<T, int8>) {
    kernels.template add<for_weight_gradient(Tiles.small), Variant{.role = Role::weight_gradient}>(120);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
