// Hopper's kernels for activations that threads must gather. Their stages leave room for a cache, where taps meet
// again.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_gather(KernelList& list) {
  using Kernels = HopperKernels<Operand>;
  const Kernels kernels{list};
  constexpr Variant runs{.reading = Reading::runs, .rank = 2};
  kernels.template add<Kernels::config(128, 256, 2, false, 144), runs>(75);
  kernels.template add<Kernels::config(128, 128, 2, true, 128), Variant{.reading = Reading::runs}>(110);
  kernels.template add<Kernels::config(256, 64, 2, false, 120), Variant{.rank = 2}>(sizeof(Operand) == 2 ? 200 : 150);

  if constexpr (sizeof(Operand) == 2) {
    constexpr Variant pixels{.reading = Reading::pixels, .vector_bytes = 8, .rank = 0};
    kernels.template add<Kernels::config(128, 256, 1, false), pixels>(60);
    kernels.template add<Kernels::config(128, 128, 2, false, 160), pixels>(30);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
