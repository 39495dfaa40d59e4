// Deals a matrix's tiles out to the blocks of a launch.
#pragma once

#include "../scheduler/numbering.hpp"

namespace pleat {

// The last tiles each way may overhang. Make it on the host, since that prepares a division.
template <int Rows, int Columns>
class Tiling {
 public:
  constexpr Tiling(int rows, int columns)
      : grid_(grid_of(detail::ceil_div(rows, Rows), detail::ceil_div(columns, Columns))) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return grid_.lengths()[0]; }

  // The index of the first element in a block's tile.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<int, 2> origin(int block) const {
    const auto tile = grid_.base_index({block});
    return {tile[0] * Rows, tile[1] * Columns};
  }

 private:
  static constexpr auto grid_of(int down, int across) {
    return detail::numbering(dim<"down">(down), dim<"across">(across));
  }

  decltype(grid_of(0, 0)) grid_;
};

}  // namespace pleat
