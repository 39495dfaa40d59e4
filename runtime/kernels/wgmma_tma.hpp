// Hopper's kernels for activations that the copy engine can read.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_tma(KernelList& list) {
  using Kernels = HopperKernels<Operand>;
  const Kernels kernels{list};
  constexpr Variant channels{.reading = Reading::channels, .tma = true};
  kernels.template add<Kernels::config(128, 256, 1, false), channels>(0);
  kernels.template add<Kernels::config(128, 128, 1, true), channels>(0);
  kernels.template add<Kernels::config(256, 64, 1, false), channels>(0);
  kernels.template add<Kernels::config(192, 128, 1, false), channels>(0);

  if constexpr (sizeof(Operand) == 2) {
    constexpr Variant pixels{.reading = Reading::pixels, .rank = 2, .tma = true};
    kernels.template add<Kernels::config(128, 256, 1, false), pixels>(0);
    kernels.template add<Kernels::config(128, 128, 1, false), pixels>(0);
    kernels.template add<Kernels::config(256, 64, 1, false), pixels>(0);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
