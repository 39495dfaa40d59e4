// What Hopper's copy engine can be asked.
#pragma once

namespace pleat::detail {

// The innermost extent of every box: one line of the swizzle.
inline constexpr int tma_line_bytes = 128;

struct Im2colLimits {
  int corner;  // Corners lie in [-corner, corner), and shifts in [0, 2 * corner).
  int traversal;
};

constexpr Im2colLimits im2col_limits(int axes) { return {axes == 3 ? 16 : 128, 8}; }

}  // namespace pleat::detail
