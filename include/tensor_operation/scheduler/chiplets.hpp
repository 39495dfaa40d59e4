// Blocks are dealt to a GPU's chiplets in turn, and each chiplet has a cache of its own.
#pragma once

#include "../../utility/traits.hpp"

namespace pleat::detail {

// Gives each chiplet one stretch of the tiles, since neighbours share their operands.
PLEAT_HOST_DEVICE constexpr int in_chiplet_order(int block, int blocks, uint32 chiplets) {
  const uint32 chiplet = block % chiplets;
  return static_cast<int>(chiplet * (blocks / chiplets) + lesser(chiplet, blocks % chiplets) + block / chiplets);
}

}  // namespace pleat::detail
