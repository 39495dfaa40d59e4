// A tile that is read again some rows further down, for each tap that shares it.
#pragma once

#include "../atom/lds_tile.hpp"
#include "../view/shifts.hpp"

namespace pleat::detail {

// With no swizzle, a shift is an offset. Lanes that gather neighbouring rows need none to meet different banks.
template <class Atom>
struct Shiftable : Atom {
  static_assert(requires { Atom::transposing_lanes; }, "Only AMD's atoms read a tile at a shift.");

  template <int Rows, int Depth, Along>
  PLEAT_HOST_DEVICE static constexpr auto tile() {
    constexpr Constant<widest_vector<typename Atom::Operand>> chunk;
    return packed(dim<"plane">(Constant<Depth>{} / chunk), dim<"row">(Constant<Rows>{}), dim<"k">(chunk))
        .template merge<"k", "plane", "k">()
        .template reorder<"row", "k">();
  }
};

// The atom for which A's tile is laid out.
template <class Atom, class Walk>
using AtomOfA = Choose<same<Walk, NoShifts>, Atom, Shiftable<Atom>>;

// Its last rows come from whatever follows them, which must be in shared memory too. Nobody stores their sums.
template <class Tile>
PLEAT_DEVICE Tile shifted_by(const Tile& tile, int rows) {
  return {tile.data + tile.view.offset({rows, 0}), tile.view};
}

}  // namespace pleat::detail
