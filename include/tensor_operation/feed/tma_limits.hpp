// What Hopper's TMA can be asked.
#pragma once

#include "../../utility/arch/compiler.hpp"

namespace pleat::detail {

// The innermost extent of every box: one line of the swizzle.
inline constexpr int tma_line_bytes = 128;

// Whether wgmma can read a tile whose rows are contiguous.
PLEAT_HOST_DEVICE constexpr bool may_lie_along_rows(int element_bytes, int rows, int depth) {
  return element_bytes == 2 && rows % 64 == 0 && depth == 64;
}

struct Im2colLimits {
  int corner;  // Corners lie in [-corner, corner), and shifts in [0, 2 * corner).
  int traversal;
};

constexpr Im2colLimits im2col_limits(int axes) { return {axes == 3 ? 16 : 128, 8}; }

}  // namespace pleat::detail
