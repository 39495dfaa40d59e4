// Hopper's kernels for activations that threads must gather.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_gather(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  kernels.template add<HopperTile{128, 256, 2, 144}, Variant{.reading = Reading::runs, .rank = 2}>(75);
  kernels.template add<HopperTile{.m = 128, .n = 128, .loader_groups = 2, .kibibytes = 128, .split_k = true},
                       Variant{.reading = Reading::runs}>(110);
  kernels.template add<HopperTile{256, 64, 2, 120}, Variant{.rank = 2}>(sizeof(Operand) == 2 ? 200 : 150);

  if constexpr (sizeof(Operand) == 2) {
    constexpr Variant pixels{.reading = Reading::pixels, .vector_bytes = 8, .rank = 0};
    kernels.template add<HopperTile{128, 256}, pixels>(60);
    kernels.template add<HopperTile{128, 128, 2, 160}, pixels>(30);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
