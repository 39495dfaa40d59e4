// A rectangle of outputs, and the halo of the source that it reads, as they lie in shared memory.
//
// Shared memory is counted in vectors of 16 bytes, each a few channels of one pixel. Any eight can be the rows of a
// fragment, so a tap is only an offset, whatever the stride and the dilation.
#pragma once

#include "../../view/convolution_problems.hpp"

namespace pleat::detail {

// One axis of a tile.
struct StencilAxis {
  int outputs = 1;
  int places = 1;  // Of the source, in the halo.
};

struct StencilTile {
  StencilAxis down{};
  StencilAxis across{};
  int stride = 1;   // Along the last axis.
  int taps = 1;     // Along the last two, in the longest phase.
  int vectors = 1;  // Of each pixel, that are staged at a time.

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int line() const { return round_up(across.places, stride); }
  // An odd pitch spreads a pixel's vectors over the banks.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int plane() const { return (down.places * line()) | 1; }
  // A product takes two vectors of the reduction.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int reduction() const { return round_up(taps * vectors, 2); }

  // Shared memory holds a vector of zeros, the halo, the filter and then the offset of each vector of the reduction.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int filter_start() const { return 1 + vectors * plane(); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int offsets_start(int filters) const {
    return filter_start() + reduction() * (filters + 1);
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int bytes(int filters) const {
    return 16 * offsets_start(filters) + 4 * reduction();
  }
};

// (vector, h, w). A line is sorted by the remainders of the stride, so that neighbouring outputs read neighbours.
PLEAT_HOST_DEVICE constexpr auto staged_halo(const StencilTile& tile) {
  return strided(term<"vector">(divisor(tile.vectors), tile.plane()), term<"h">(tile.down.places, tile.line()),
                 term<"step">(tile.line() / tile.stride, 1_c), term<"rest">(tile.stride, tile.line() / tile.stride))
      .merge<"w", "step", "rest">();
}

// Of the places that an output's taps read along an axis, how far the lowest lies from the first tap's.
template <class AnyPhase>
PLEAT_HOST_DEVICE constexpr int lowest_tap(const AnyPhase& axis) {
  return lesser((axis.taps.value - 1) * axis.dilation, 0);
}

// (pixel, reduction) of the staged halo, for one phase. An offset is a share of the pixel plus one of the reduction.
template <class Halo, class AnyPhase, class OtherPhase>
PLEAT_HOST_DEVICE constexpr auto staged_patches(const Halo& halo, Divisor<int> rows, const AnyPhase& down,
                                                Divisor<int> columns, const OtherPhase& across) {
  return halo
      .template embed<"h">(-lowest_tap(down), term<"h">(rows, down.stride), term<"h_tap">(down.taps, down.dilation))
      .template embed<"w">(-lowest_tap(across), term<"w">(columns, across.stride),
                           term<"w_tap">(across.taps, across.dilation))
      .template merge<"pixel", "h", "w">()
      .template merge<"reduction", "h_tap", "w_tap", "vector">()
      .template reorder<"pixel", "reduction">();
}

// Gives (pixel, c) of one tile of the result, or of an epilogue's tensor.
template <class Views>
struct InStencilTile {
  const Views& views;
  Array<int, 4> first;  // (n, d, h, w)
  Divisor<int> rows;
  Divisor<int> columns;

  template <class AnyTensor>
  PLEAT_HOST_DEVICE constexpr auto operator()(const AnyTensor& target) const {
    if constexpr (AnyTensor::View::rank == 1) {
      return views(target);
    } else {
      const auto own = group_of<"c">(target.view, views.sizes.groups, views.group, views.sizes.filters);
      return target.seen_as(positions_of(own, get<0>(views.axes), get<1>(views.axes), get<2>(views.axes))
                                .template freeze<"n">(first[0])
                                .template freeze<"d">(first[1])
                                .template freeze<"i">(0_c)
                                .template pad<"h">(0_c, rows.value)
                                .template slice<"h">(first[2], rows)
                                .template pad<"w">(0_c, columns.value)
                                .template slice<"w">(first[3], columns)
                                .template merge<"pixel", "h", "w">()
                                .template reorder<"pixel", "c">());
    }
  }
};

}  // namespace pleat::detail
