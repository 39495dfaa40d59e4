// Hopper's kernels for the weight gradient in which nine taps share each load.
#pragma once

#include "../halo/planner.hpp"
#include "../halo/recipe.hpp"
#include "../launch/built_in.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Reading Source, Reading Partner>
void add_halo_gradient(KernelList& list, float element_cost) {
  constexpr Variant variant{.role = Role::weight_gradient,
                            .reading = Source,
                            .vector_bytes = Source == Reading::channels ? 16 : 4,
                            .partner = Partner};
  constexpr GemmConfig config{
      .tile = {halo_taps * halo_taps * halo_block, halo_block, halo_block}, .warps = {halo_taps, 1}, .stages = 8};
  list.push_back({.atom = "wgmma_halo",
                  .type = type_of<T>,
                  .variant = variant,
                  .config = config,
                  .costs = {0.5F, element_cost},
                  .specialized_warps = true,
                  .prepare = built_in<HaloRecipe<T, config, variant>>,
                  .recipe = {"halo/recipe.hpp", "HaloRecipe"},
                  .planner = &halo_planner});
}

template <class T>
void wgmma_halo(KernelList& list) {
  add_halo_gradient<T, Reading::runs, Reading::runs>(list, 75);
  add_halo_gradient<T, Reading::pixels, Reading::pixels>(list, 45);
  add_halo_gradient<T, Reading::channels, Reading::channels>(list, 15);
  add_halo_gradient<T, Reading::channels, Reading::scalars>(list, 30);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
