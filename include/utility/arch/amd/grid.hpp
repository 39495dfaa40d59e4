// HIP takes fewer than 2^32 threads along each side of a grid. So a long grid is folded into rows, and the blocks that
// fill up its last row end at once.
#pragma once

#include "../../traits.hpp"

namespace pleat::detail {

inline constexpr int longest_grid_row = 1 << 21;

struct FoldedGrid {
  int columns;
  int rows;
};

PLEAT_HOST_DEVICE constexpr FoldedGrid folded_grid(int blocks) {
  return {lesser(blocks, longest_grid_row), (blocks - 1) / longest_grid_row + 1};
}

}  // namespace pleat::detail
