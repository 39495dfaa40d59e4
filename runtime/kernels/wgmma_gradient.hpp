// Hopper's kernels for the weight gradient.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_gradient(KernelList& list) {
  using Kernels = HopperKernels<Operand>;
  const Kernels kernels{list};
  constexpr Role role = Role::weight_gradient;
  kernels
      .template add<Kernels::gradient_config(128, 128, 2), Variant{.role = role, .reading = Reading::runs, .rank = 2}>(
          90);
  kernels.template add<Kernels::gradient_config(128, 128, 1),
                       Variant{.role = role, .reading = Reading::pixels, .rank = 2, .tma = true}>(0);

  if constexpr (sizeof(Operand) == 2) {
    constexpr Variant channels{.role = role, .reading = Reading::channels, .tma = true};
    kernels.template add<Kernels::gradient_config(128, 256, 1), channels>(0);
    kernels.template add<Kernels::gradient_config(128, 128, 1), channels>(0);
    kernels.template add<Kernels::gradient_config(192, 64, 1), channels>(0);
    kernels.template add<Kernels::gradient_config(128, 128, 2),
                         Variant{.role = role, .reading = Reading::pixels, .vector_bytes = 8, .rank = 0}>(40);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
