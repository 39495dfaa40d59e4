// Hopper's kernels for GEMM. Each takes all four forms, but tf32 only the one with k contiguous.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_product(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Variant product{.role = Role::product, .reading = Reading::channels, .tma = true};
  kernels.template add<HopperTile{128, 256}, product>();
  kernels.template add<HopperTile{.m = 128, .n = 128, .split_k = true}, product>();
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
