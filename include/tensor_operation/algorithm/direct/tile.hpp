// One thread's share of a direct convolution.
#pragma once

#include "../../copy/strip_window.hpp"
#include "../../copy/window.hpp"
#include "../../scheduler/numbering.hpp"
#include "config.hpp"

namespace pleat::detail {

template <DirectConfig Config>
struct DirectTile {
  static constexpr bool depthwise = Config.depth == 0;
  static constexpr int length = Config.strip;
  static constexpr int taps = Config.taps;
  static constexpr int columns = Config.columns;
  static constexpr int depth = depthwise ? 1 : Config.depth;
  static constexpr int places = length + taps - 1;

  static constexpr int weights = columns * depth;  // At each tap.

  using SourcePatch = Extents<1, depthwise ? columns : depth, 1, 1>;
  using TargetPatch = Extents<1, columns, 1, 1>;
  template <int... More>
  using FilterPatch = Extents<depthwise ? columns : 1, depthwise ? 1 : columns, depth, 1, 1, More...>;

  // Calls product(source, filter, target) with the elements of the three patches that meet.
  template <class Product>
  PLEAT_DEVICE static void each_product(const Product& product) {
    PLEAT_UNROLL
    for (int channel = 0; channel < depth; ++channel) {
      PLEAT_UNROLL
      for (int column = 0; column < columns; ++column)
        product(depthwise ? column : channel, column * depth + channel, column);
    }
  }

  template <class Filter>
  PLEAT_HOST_DEVICE static constexpr void require_fit(const Filter& filter) {
    const auto lengths = filter.view.lengths();
    if (depthwise && lengths[1] * lengths[2] != 1)
      refuse("With no depth, a group must have one channel and one filter", nullptr, lengths[1], lengths[2]);
    if (lengths[depthwise ? 0 : 1] % columns != 0)
      refuse("The columns must divide a group's filters, or with no depth the groups", nullptr, columns,
             lengths[depthwise ? 0 : 1]);
    if (lengths[2] % depth != 0) refuse("The depth must divide a group's channels", nullptr, depth, lengths[2]);
  }
};

// Where a thread's first column lies.
struct Column {
  int target;  // Among all the target's channels.
  int group;
  int filter;  // In the group.
};

// Deals the target's channels out to threads, in teams of `lanes`.
template <class Tile>
class Columns {
 public:
  template <class Filter>
  PLEAT_HOST_DEVICE constexpr Columns(const Filter& filter, int lanes)
      : count_(filter.view.lengths()[0] * filter.view.lengths()[1]),
        lanes_(lanes),
        filters_(divisor(filter.view.lengths()[1])) {
    Tile::require_fit(filter);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int teams() const { return ceil_div(count_ / Tile::columns, lanes_); }
  [[nodiscard]] PLEAT_DEVICE bool holds(const Column& column) const { return column.target < count_; }

  [[nodiscard]] PLEAT_DEVICE Column of(int team, int lane) const {
    const int target = (team * lanes_ + lane) * Tile::columns;
    const int group = Tile::depthwise ? target : divide(target, filters_);
    return {target, group, Tile::depthwise ? 0 : target - group * filters_.value};
  }

 private:
  int count_;
  int lanes_;
  Divisor<int> filters_;
};

// Activations whose padding repeats their elements.
template <class AnyTensor>
struct WithBorders : AnyTensor {
  Border rows;
  Border strips;
};

// The source's strip in one row, which may be padding.
template <class Tile, class Source>
PLEAT_DEVICE auto load_inputs(const Source& source, int image, int channel, int row, Places<Tile::places> places) {
  const auto load = [&](int own_row, auto own_places) PLEAT_INLINED {
    return strip_window<typename Tile::SourcePatch>(source, {image, channel, own_row, 0}, own_places).load();
  };
  if constexpr (requires { source.strips; }) {
    // The places are no longer evenly spaced.
    decltype(load(row, places)) inputs;
    PLEAT_UNROLL
    for (int place = 0; place < Tile::places; ++place) {
      const int own = source.strips.origin_of(places.first + place * places.step);
      inputs[place] = load(source.rows.origin_of(row), Places<1>{own, 0, within(own, source.view.lengths()[3])})[0];
    }
    return inputs;
  } else {
    return load(row, places.only_if(within(row, source.view.lengths()[2])));
  }
}

template <class Shape, class AnyTensor>
PLEAT_DEVICE auto window_at(const AnyTensor& tensor, const typename AnyTensor::View::Indices& origin) {
  return Window<Shape, AnyTensor>(tensor, origin, 0);
}

}  // namespace pleat::detail
