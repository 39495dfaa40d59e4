// Hopper's kernels in which the taps along the last axis share one gather.
#pragma once

#include "packer.hpp"
#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void wgmma_shifts(KernelList& list) {
  using Kernels = HopperKernels<Operand>;
  const Kernels kernels{list};
  constexpr Variant shifts{.reading = Reading::runs, .rank = 2, .shifts = true};
  constexpr auto config = [](int m, int n, int loader_groups, int kibibytes) {
    GemmConfig result = Kernels::config(m, n, loader_groups, false, kibibytes);
    result.vector_stores = VectorStores::none;  // The room for shifts leaves no vector aligned.
    return result;
  };
  kernels.template add<config(128, 256, 1, 192), shifts>(90);
  kernels.template add<config(128, 128, 2, 160), shifts>(90);
  kernels.template add<config(256, 64, 2, 160), shifts>(85);

  constexpr Variant columns{.rank = 2, .shifts = true, .tap_columns = true};
  kernels.template add<
      GemmConfig{.tile = {256, 64, tap_column_length}, .warps = {2, 1}, .stages = 4, .loader_groups = 2}, columns>(200);
  add_packer<ElementOf<Operand>, columns>(list);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
