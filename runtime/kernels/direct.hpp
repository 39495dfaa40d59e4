// Depthwise layers and narrow groups, in registers on any GPU.
#pragma once

#include "../direct/planner.hpp"
#include "../direct/recipes.hpp"
#include "../launch/built_in.hpp"
#include "operand.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

// The bounds below are NVIDIA's. Under them, AMD's compiler would spill on gfx906 and gfx908.
#if defined(PLEAT_HIP)
inline constexpr int direct_register_leeway = 2;
#else
inline constexpr int direct_register_leeway = 1;
#endif

template <class T, Role R, Reading Reads, bool Depthwise, int Columns>
struct DirectKernels {
  static constexpr Variant variant{.role = R,
                                   .reading = Reads,
                                   .vector_bytes = Columns * sizeof(T),
                                   .rank = 2,
                                   .any_filter = R == Role::weight_gradient || Reads == Reading::scalars};

  template <int Strip, int Taps, int MinBlocks, int Rows = 1>
  static void add(KernelList& list) {
    constexpr GemmConfig config{.tile = {Strip, Columns, Taps},
                                .warps = {4, 1},
                                .stages = Rows,
                                .min_blocks = MinBlocks / direct_register_leeway};
    using Recipe = Choose<Depthwise, DepthwiseRecipe<T, config, variant>, GroupedRecipe<T, config, variant>>;
    list.push_back({.atom = Depthwise ? "depthwise" : "grouped",
                    .type = type_of<T>,
                    .variant = variant,
                    .config = config,
                    .prepare = built_in<Recipe>,
                    .recipe = {"direct/recipes.hpp", Depthwise ? "DepthwiseRecipe" : "GroupedRecipe"},
                    .planner = Depthwise ? &depthwise_planner : &grouped_planner,
                    .packer = built_in<PackColumnsRecipe<T>>,
                    .adder = built_in<AddSharesRecipe<T>>});
  }
};

// Images mostly have sides of 7 times a power of two, and filters up to 3 or 7 taps.
template <class T>
void direct(KernelList& list) {
  using enum Role;
  using enum Reading;
  constexpr int columns = 8 / sizeof(T);
  constexpr int group_strip = 28 / sizeof(T);

  DirectKernels<T, correlation, channels, true, columns>::template add<14, 7, 3>(list);
  DirectKernels<T, correlation, channels, true, columns>::template add<7, 7, 4>(list);
  DirectKernels<T, correlation, channels, false, 4>::template add<group_strip, 3, 3>(list);
  DirectKernels<T, correlation, scalars, false, 1>::template add<28, 7, 4>(list);
  DirectKernels<T, correlation, scalars, false, 1>::template add<28, 3, 5>(list);
  DirectKernels<T, correlation, scalars, false, 1>::template add<28, 1, 5>(list);
  DirectKernels<T, correlation, scalars, false, 1>::template add<14, 7, 7>(list);
  DirectKernels<T, correlation, scalars, false, 1>::template add<14, 3, 8>(list);
  DirectKernels<T, correlation, scalars, false, 1>::template add<7, 7, 8>(list);
  DirectKernels<T, correlation, scalars, false, 4>::template add<14, 3, 4>(list);

  DirectKernels<T, weight_gradient, channels, true, columns>::template add<14, 7, 3>(list);
  DirectKernels<T, weight_gradient, channels, true, columns>::template add<14, 3, 4>(list);
  DirectKernels<T, weight_gradient, channels, false, 4>::template add<group_strip, 3, 3>(list);
  DirectKernels<T, weight_gradient, scalars, false, 1>::template add<14, 7, 5, 4>(list);
  DirectKernels<T, weight_gradient, scalars, false, 1>::template add<14, 3, 7, 3>(list);
  DirectKernels<T, weight_gradient, scalars, false, 4>::template add<7, 3, 3>(list);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
