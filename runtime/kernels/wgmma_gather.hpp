// Hopper's kernels for activations that threads must gather.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_gather(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Variant runs{.reading = Reading::runs};
  // A tile of tf32 is half as many loads, so it takes two in flight to hide their latency.
  constexpr bool turns = sizeof(Operand) == 4;
  kernels.template add<HopperTile{128, 256, 2, 144}.in_turns(turns), Variant{.reading = Reading::runs, .rank = 2}>(75);
  kernels.template add<HopperTile{128, 192, 2, 160}.in_turns(turns), runs>(90);
  kernels.template add<HopperTile{128, 128, 2, 128}.splitting().in_turns(), runs>(100);
  kernels.template add<HopperTile{256, 64, 2, 120}, Variant{.rank = 2}>(sizeof(Operand) == 2 ? 200 : 150);

  if constexpr (sizeof(Operand) == 2) {
    kernels.template add<HopperTile{128, 256, 2, 144}, Variant{.rank = 2}>(200);
    constexpr Variant pixels{.reading = Reading::pixels, .vector_bytes = 8, .rank = 0};
    kernels.template add<HopperTile{128, 256}, pixels>(60);
    kernels.template add<HopperTile{128, 128, 2, 160}, pixels>(30);
    kernels.template add<HopperTile{128, 256},
                         Variant{.reading = Reading::pixels, .vector_bytes = 8, .rank = 0, .recast = Recast::spread}>(
        60);
    kernels.template add<HopperTile{128, 256, 2, 144},
                         Variant{.reading = Reading::runs, .rank = 0, .recast = Recast::spread}>(75);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
