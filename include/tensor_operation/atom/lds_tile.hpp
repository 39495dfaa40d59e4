// The tile in the LDS that all of AMD's atoms read.
#pragma once

#include "fragment.hpp"

namespace pleat::detail {

// Each 16-byte chunk of k has a plane of its own, with the rows side by side, so the LDS serves eight rows in a cycle.
// Two swizzles within those eight keep the stores free of bank conflicts too: one for lanes that run along k, and one
// for a transposing copy, whose lanes are a vector's worth of rows apart.
template <class T, int Rows, int Depth>
PLEAT_HOST_DEVICE constexpr auto lds_tile() {
  static_assert((Rows & (Rows - 1)) == 0 && (Depth & (Depth - 1)) == 0,
                "AMD's atoms take tiles whose sides are powers of two.");
  constexpr Constant<widest_vector<T>> chunk;
  constexpr Constant<Depth / chunk> planes;
  constexpr Constant<lesser<int>(planes, 8)> period;
  constexpr Constant<greater<int>(chunk / 8, 1)> octets_apart;
  return packed(dim<"plane">(planes), dim<"octet">(Constant<Rows / 8>{}), dim<"row">(8_c), dim<"k">(chunk))
      .template swizzle<"plane", "row">(8_c / period, period)
      .template swizzle<"octet", "row">(1_c, 8_c, octets_apart)
      .template merge<"row", "octet", "row">()
      .template merge<"k", "plane", "k">()
      .template reorder<"row", "k">();
}

// The part of an atom that reads such tiles. Atom::a_layout() and b_layout() are descriptors (lane, value) over the
// base (row, k), in which a lane's values are whole chunks that follow each other along k.
template <class Atom, class T>
struct LdsReader {
  using Operand = T;
  using Sum = Accumulator<T>;
  // A copy that transposes finds different banks for this many lanes along the rows.
  static constexpr int transposing_lanes = 8;

  PLEAT_HOST_DEVICE static constexpr bool reads(Along contiguous) { return contiguous == Along::k; }

  template <int Rows, int Depth, Along>
  PLEAT_HOST_DEVICE static constexpr auto tile() {
    return lds_tile<T, Rows, Depth>();
  }

  template <Along, class Tile, class Row>
  PLEAT_DEVICE static auto load_a(const Tile& tile, Row row, int depth, int lane) {
    return load(Atom::a_layout(), tile, row, depth, lane);
  }

  template <Along, class Tile, class Row>
  PLEAT_DEVICE static auto load_b(const Tile& tile, Row row, int depth, int lane) {
    return load(Atom::b_layout(), tile, row, depth, lane);
  }

  // Of the index that is `further` than the lane's `own`, and shares no bit with it. The tile is linear over XOR.
  // What a constant offset has beyond a line of eight chunks is added, and becomes an immediate. That leaves few
  // addresses in registers.
  template <class Tile>
  PLEAT_DEVICE static T* address(const Tile& tile, int own, Array<int, 2> further) {
    constexpr int line = 8 * widest_vector<T>;
    const int constant = tile.view.offset(further);
    return tile.data + (own ^ constant % line) + constant / line * line;
  }

 private:
  friend Atom;
  LdsReader() = default;

  template <class Layout, class Tile, class Row>
  PLEAT_DEVICE static auto load(Layout layout, const Tile& tile, Row row, int depth, int lane) {
    constexpr int chunk = widest_vector<T>;
    constexpr int values = Layout{}.lengths()[1];
    const auto first = layout.base_index({lane, 0});
    const int own = tile.view.offset({row.of_warp + first[0], first[1]});
    Vector<T, values> fragment{};
    PLEAT_UNROLL
    for (int piece = 0; piece < values / chunk; ++piece) {
      fragment.set_piece(piece, shared_load<chunk>(address(tile, own, {row.of_repeat, depth + piece * chunk})));
    }
    return fragment;
  }
};

// Groups of 16 lanes, each with a chunk of every row. A sum does not care in which order it meets k, so an atom may
// deal a lane's chunk out to several instructions, as long as it treats A and B alike.
template <class T, int Groups>
PLEAT_HOST_DEVICE constexpr auto chunk_to_each_group() {
  constexpr Constant<Groups> groups;
  constexpr Constant<widest_vector<T>> chunk;
  return packed(dim<"row">(16_c), dim<"k">(groups * chunk))
      .template unmerge<"k">(dim<"group">(groups), dim<"value">(chunk))
      .template merge<"lane", "group", "row">();
}

// 16 by 16 sums: a column to each lane of a group, and consecutive rows to each group.
template <int Groups>
PLEAT_HOST_DEVICE constexpr auto rows_to_each_group() {
  return packed(dim<"m">(16_c), dim<"n">(16_c))
      .template unmerge<"m">(dim<"group">(Constant<Groups>{}), dim<"value">(Constant<16 / Groups>{}))
      .template merge<"lane", "group", "n">();
}

}  // namespace pleat::detail
