// What atoms have in common. An atom is the smallest matrix product that a group of threads makes together:
//
//   using Operand, Sum;                 the types in shared memory and in the accumulators
//   static constexpr int m, n, k, lanes;
//   static constexpr bool reads(Along); whether it can read a tile that is contiguous along this dimension
//   tile<Rows, Depth, Along>()          the layout of such a tile: a descriptor (row, k)
//   load_a<Along>(tile, row, k, lane)   a lane's fragment of the atom-sized piece at (row, k); load_b likewise
//   multiply(sums, a, b)
//   c_layout()                          a descriptor (lane, value) over the base (m, n)
//
// It may also have admit(vector), which changes values on their way into shared memory, and a FirstTry: see
// pipeline/first_try.hpp.
#pragma once

#include "../../utility/arch/primitives.hpp"
#include "../../utility/convert.hpp"
#include "../copy/tensor.hpp"
#include "../kernel/config.hpp"

namespace pleat::detail {

// Lines of up to 128 bytes, whose 16-byte chunks are permuted so that eight lines meet all the banks. With 128-byte
// lines this is the layout that Hopper's copy engine writes and wgmma reads.
template <class T, int Rows, int Depth, Along Contiguous>
PLEAT_HOST_DEVICE constexpr auto swizzled_tile() {
  constexpr Constant<widest_vector<T>> chunk;
  constexpr Constant<Depth> depth;
  if constexpr (Contiguous == Along::k) {
    constexpr Constant<lesser(Depth / widest_vector<T>, 8)> period;
    return packed(dim<"row">(Constant<Rows>{}), dim<"k">(depth))
        .template swizzle<"row", "k">(chunk, period, 8_c / period);
  } else {
    constexpr Constant<lesser(Rows / widest_vector<T>, 8)> period;
    constexpr auto line = chunk * period;
    return packed(dim<"panel">(Constant<Rows>{} / line), dim<"k">(depth), dim<"row">(line))
        .template swizzle<"k", "row">(chunk, period, 8_c / period)
        .template merge<"row", "panel", "row">();
  }
}

// Reads a fragment whose `layout` is a descriptor (lane, value) over the base (row, k). Each Run values are neighbours
// in the tile.
template <int Run, class Layout, class T, class View>
PLEAT_DEVICE auto load_fragment(Layout layout, const SharedTensor<T, View>& tile, int row, int k, int lane) {
  constexpr int values = Layout{}.lengths()[1];
  Vector<T, values> fragment{};
  PLEAT_UNROLL
  for (int run = 0; run < values / Run; ++run) {
    const auto at = layout.base_index({lane, run * Run});
    fragment.set_piece(run, shared_load<Run>(tile.data + tile.view.offset({row + at[0], k + at[1]})));
  }
  return fragment;
}

}  // namespace pleat::detail
