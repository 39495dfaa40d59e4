// Hopper's kernels for the weight gradient.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_gradient(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Role role = Role::weight_gradient;
  kernels.template add<HopperTile{128, 128, 2, 128}, Variant{.role = role, .reading = Reading::runs, .rank = 2}>(90);
  kernels
      .template add<HopperTile{128, 128}, Variant{.role = role, .reading = Reading::pixels, .rank = 2, .tma = true}>();

  if constexpr (sizeof(Operand) == 2) {
    constexpr Variant channels{.role = role, .reading = Reading::channels, .tma = true};
    kernels.template add<HopperTile{128, 256}, channels>();
    kernels.template add<HopperTile{128, 128}, channels>();
    kernels.template add<HopperTile{192, 64}, channels>();
    kernels.template add<HopperTile{128, 128, 2, 128},
                         Variant{.role = role, .reading = Reading::pixels, .vector_bytes = 8, .rank = 0}>(40);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
