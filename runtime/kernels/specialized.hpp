// Makes entries of the catalogue from Hopper's kernel.
#pragma once

#include "../hopper_config.hpp"
#include "../kernel.hpp"
#include "../launch/built_in.hpp"
#include "hopper_recipe.hpp"

namespace pleat::detail {

constexpr GemmConfig hopper_config(HopperTile tile, int element_bytes, Variant variant) {
  GemmConfig config = hopper_config(tile, element_bytes);
  if (variant.role == Role::weight_gradient) {
    config.split_k = true;
    config.vector_stores = VectorStores::none;
    // Scalars beside vectors of channels are NHWC's few channels, which lie along the rows. Their pairs do not.
    config.a_lanes = variant.partner == Reading::channels && variant.recast == Recast::none ? Along::row : Along::k;
    config.b_lanes = variant.reading == Reading::channels ? Along::row : Along::k;
  }
  // The room for shifts leaves no vector of pixels aligned.
  if (variant.shifts && variant.reading == Reading::runs) config.vector_stores = VectorStores::none;
  return config;
}

inline namespace PLEAT_BACK_END {

template <class Operand>
struct HopperKernels {
  KernelList& list;

  template <HopperTile Tile, Variant V>
  void add(float element_cost = 0, Prepare packer = nullptr, Prepare adder = nullptr) const {
    constexpr GemmConfig config = hopper_config(Tile, sizeof(ElementOf<Operand>), V);
    constexpr bool triple = same<Operand, tfloat32x3>;
    list.push_back({.atom = triple                    ? "wgmma_tf32x3"
                            : same<Operand, tfloat32> ? "wgmma_tf32"
                                                      : "wgmma",
                    .type = type_of<Operand>,
                    .math = math_of<Operand>,
                    .variant = V,
                    .config = config,
                    .costs = {0.25F * sizeof(ElementOf<Operand>) * (triple ? 3 : 1), element_cost},
                    .specialized_warps = true,
                    .prepare = built_in<HopperRecipe<Operand, config, V>>,
                    .recipe = {"kernels/hopper_recipe.hpp", "HopperRecipe"},
                    .packer = packer,
                    .adder = adder});
  }
};

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
