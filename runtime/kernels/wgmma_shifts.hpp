// Hopper's kernels in which the taps along the last axis share one gather.
#pragma once

#include "helper_recipes.hpp"
#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_shifts(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Variant shifts{.reading = Reading::runs, .rank = 2, .shifts = true};
  kernels.template add<HopperTile{128, 256, 1, 192}, shifts>(90);
  kernels.template add<HopperTile{128, 128, 2, 160}.in_turns(sizeof(Operand) == 4), shifts>(90);
  kernels.template add<HopperTile{256, 64, 2, 160}.in_turns(sizeof(Operand) == 4), shifts>(85);

  constexpr HopperTile columns{256, 64, 2, 160, tap_column_length * sizeof(Operand)};
  constexpr Variant tap_columns{.rank = 2, .shifts = true, .tap_columns = true};
  kernels.template add<columns, tap_columns>(200,
                                             built_in<PackFilterRecipe<ElementOf<Operand>, Along::k, tap_columns>>);

  constexpr Variant folded{.reading = Reading::runs, .rank = 2, .shifts = true, .recast = Recast::folded};
  kernels.template add<HopperTile{256, folded_columns, 2, 150}.in_turns(sizeof(Operand) == 4), folded>(
      85, built_in<PackFilterRecipe<ElementOf<Operand>, Along::k, folded>>);

  if constexpr (sizeof(Operand) == 2) {
    constexpr Variant deep{.reading = Reading::runs, .shifts = true};
    kernels.template add<HopperTile{128, 192, 2, 160}, deep>(90);
    kernels.template add<HopperTile{256, 32, 2, 150, 64}, deep>(100);
    kernels.template add<HopperTile{256, 64, 2, 160},
                         Variant{.reading = Reading::runs, .rank = 2, .shifts = true, .recast = Recast::bundled}>(85);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
