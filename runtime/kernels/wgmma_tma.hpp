// Hopper's kernels for activations that the copy engine can read.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_tma(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Variant channels{.reading = Reading::channels, .tma = true};
  kernels.template add<HopperTile{128, 256}, channels>();
  kernels.template add<HopperTile{128, 128}.splitting(), channels>();
  kernels.template add<HopperTile{256, 64}, channels>();

  if constexpr (sizeof(Operand) == 2) {
    kernels.template add<HopperTile{192, 128}, channels>();
    kernels.template add<HopperTile{128, 160}, channels>();
    kernels.template add<HopperTile{128, 64}.splitting(), channels>();

    constexpr Variant shifts{.reading = Reading::channels, .tma = true, .shifts = true};
    kernels.template add<HopperTile{256, 64, 1, 180}, shifts>();
    kernels.template add<HopperTile{256, 32, 1, 184, 64}, shifts>();
    kernels.template add<HopperTile{256, 16, 1, 180}, shifts>();
    kernels
        .template add<HopperTile{256, 64, 1, 180},
                      Variant{.reading = Reading::channels, .tma = true, .shifts = true, .recast = Recast::bundled}>();

    constexpr Variant pixels{.reading = Reading::pixels, .rank = 2, .tma = true};
    kernels.template add<HopperTile{128, 256}, pixels>();
    kernels.template add<HopperTile{128, 192}, pixels>();
    kernels.template add<HopperTile{128, 128}, pixels>();
    kernels.template add<HopperTile{256, 64}, pixels>();
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
