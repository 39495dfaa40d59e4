// Hopper's kernels for tf32x3. The loaders' threads split each number of both operands.
#pragma once

#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_triple(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Variant runs{.reading = Reading::runs};
  kernels.template add<HopperTile{128, 128, 2, 128, 64}.splitting().in_turns(), runs>(200);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
