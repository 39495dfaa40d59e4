// Hopper's kernels for the weight gradient.
#pragma once

#include "adder.hpp"
#include "specialized.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

constexpr Variant pairs(Reading partner, int partner_bytes = 16) {
  return {.role = Role::weight_gradient,
          .reading = Reading::channels,
          .vector_bytes = 4,
          .partner = partner,
          .partner_bytes = partner_bytes,
          .rank = 2,
          .recast = Recast::paired};
}

template <class Operand>
void wgmma_gradient(KernelList& list) {
  const HopperKernels<Operand> kernels{list};
  constexpr Role role = Role::weight_gradient;
  constexpr Variant runs{.role = role, .reading = Reading::runs, .rank = 2};
  constexpr Variant runs_and_planes{.role = role, .reading = Reading::runs, .partner = Reading::pixels, .rank = 2};
  constexpr Variant pixels{.role = role, .reading = Reading::pixels, .rank = 2, .tma = true};
  kernels.template add<HopperTile{128, 128, 2, 128}.in_turns(sizeof(Operand) == 4), runs>(90);
  kernels.template add<HopperTile{192, 64, 2, 128}, runs_and_planes>(70);
  kernels.template add<HopperTile{192, 64, 2, 128}, Variant{.role = role, .partner = Reading::pixels, .rank = 2}>(120);
  kernels.template add<HopperTile{128, 128}, pixels>();

  if constexpr (sizeof(Operand) == 2) {
    kernels.template add<HopperTile{128, 128, 2, 128}.in_turns(), runs_and_planes>(60);
    constexpr Variant channels{.role = role, .reading = Reading::channels, .tma = true};
    kernels.template add<HopperTile{128, 256}, channels>();
    kernels.template add<HopperTile{128, 128}, channels>();
    kernels.template add<HopperTile{192, 64}, channels>();
    kernels.template add<HopperTile{128, 128, 2, 128},
                         Variant{.role = role, .reading = Reading::pixels, .vector_bytes = 8, .rank = 0}>(40);
    kernels.template add<
        HopperTile{128, 256, 2, 144},
        Variant{.role = role, .reading = Reading::runs, .partner = Reading::pixels, .partner_bytes = 8, .rank = 2}>(50);
    kernels.template add<HopperTile{192, 64, 2, 128}, Variant{.role = role, .partner = Reading::channels, .rank = 2}>(
        120);

    constexpr Prepare adder = prepare_adder<Operand, role, pairs(Reading::scalars)>;
    kernels.template add<HopperTile{192, 64, 2, 160}, pairs(Reading::pixels)>(70, nullptr, adder);
    kernels.template add<HopperTile{192, 64, 2, 160}, pairs(Reading::channels)>(70, nullptr, adder);
    kernels.template add<HopperTile{128, 256, 2, 144}, pairs(Reading::pixels, 8)>(50, nullptr, adder);
  } else {
    kernels.template add<HopperTile{128, 256}, pixels>();
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
