// Hopper's kernels for tf32x3. The loaders' threads split each number of both operands.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_triple(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr HopperTile tile{.m = 128, .n = 128, .loader_groups = 2, .kibibytes = 128, .depth_bytes = 64, .split_k = true};
  kernels.template add<tile, Variant{.reading = Reading::runs}>(200);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
