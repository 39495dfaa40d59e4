// The epilogue of a data gradient with a 1x1 filter and strides of 2. Each sum is the first of a cell of 2 by 2 pixels,
// whose others are zeros. Storing whole cells saves a pass that clears them, and fills the memory's sectors.
#pragma once

#include "../copy/window.hpp"
#include "functor.hpp"

namespace pleat::detail {

// A warpgroup stores in pairs of threads, one for each line of a cell. So a warp's store is contiguous.
struct Spreader {
  int pair;
  int line;
};

PLEAT_DEVICE Spreader spreader_of(int thread) {
  constexpr auto threads = packed(dim<"pair">(64_c), dim<"line">(2_c))
                               .unmerge<"pair">(dim<"warp">(4_c), dim<"lane">(16_c))
                               .merge<"thread", "warp", "line", "lane">();
  const auto at = threads.base_index({thread});
  return {at[0], at[1]};
}

template <int Rows, int Columns, int Cells>
using SpreadShape = CopyShape<Extents<Rows, Columns>, Extents<Cells, 1>, decltype(lanes_along<0, 16, 64>())>;

// So many neighbouring cells lie in one line, and are stored as one vector.
template <int Cells>
struct Spreading : NoEpilogue {
  static constexpr int cells = Cells;
  int second_line;  // Of a cell, from its first.

  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Spreading seen_through(const Builder& /*builder*/) const {
    return *this;
  }

  // `output` is a window on the cells' first pixels.
  template <class Output, class T, class Shape, int Along>
  PLEAT_DEVICE void store(const Output& output, const Registers<T, Shape, Along, Cells>& values, int line) const {
    PLEAT_UNROLL
    for (int v = 0; v < values.vector_count; ++v) {
      const auto at = output.locate(values.element(v, 0));
      Vector<T, 2 * Cells> pixels{};
      PLEAT_UNROLL
      for (int cell = 0; cell < Cells; ++cell) pixels.set(2 * cell, values.vectors[v][cell]);
      if (line != 0) pixels = {};
      global_store(output.tensor().buffer(), at.offset + line * second_line, at.valid, pixels, at.displacement);
    }
  }
};

template <class Epilogue>
inline constexpr bool spreads = false;
template <int Cells>
inline constexpr bool spreads<Spreading<Cells>> = true;

}  // namespace pleat::detail
