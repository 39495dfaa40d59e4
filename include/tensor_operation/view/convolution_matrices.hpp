// The three matrices of which every convolution is made, for any rank and layout.
//
// Activations have the dimensions "n", "c", the spatial axes, and "i". The last is a part of the batch that lies inside
// the spatial axes, as all of it does in CHWN. Filters have "k", "c" and the same axes.
#pragma once

#include "../copy/tensor.hpp"

namespace pleat::detail {

// At its place p along an axis, a filter reads the source from lowest + p * stride upwards, in every phase.
struct Footprint {
  int lowest;
  int places;
  int stride;
};

// How a filter slides along one axis: tap t of output o reads the source at origin + o * stride + t * dilation.
template <class AxisLabel, class Outputs, class Taps, class Stride, class Dilation, class Origin>
struct Slide {
  using Label = AxisLabel;
  using TapLabel = typename Label::template Suffixed<'_', 't', 'a', 'p'>;

  Outputs outputs;
  Taps taps;
  Stride stride;
  Dilation dilation;  // Negative in a data gradient.
  Origin origin;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Footprint footprint() const { return {origin, outputs, stride}; }
};

template <class Label, class Outputs, class Taps, class Stride, class Dilation, class Origin>
PLEAT_HOST_DEVICE constexpr auto slide_of(Outputs outputs, Taps taps, Stride stride, Dilation dilation, Origin origin) {
  return Slide<Label, Outputs, Taps, Stride, Dilation, Origin>{outputs, taps, stride, dilation, origin};
}

// The reduction runs over (block of channels, taps, channel in the block). One block suits NHWC. Blocks of one
// channel suit a KCYX filter, and blocks of a tile's depth keep a gather's taps in the cache.
template <class Blocks, class Size, bool PadsLastBlock = false>
struct ChannelBlocks {
  static constexpr bool pads = PadsLastBlock;
  Blocks blocks;
  Size size;
};

template <bool PadsLastBlock = false, class Blocks, class Size>
PLEAT_HOST_DEVICE constexpr auto channel_blocks(Blocks blocks, Size size) {
  return ChannelBlocks<Blocks, DivisorOf<Size>, PadsLastBlock>{blocks, divisor(size)};
}

template <class View>
inline constexpr bool comes_in_blocks = View::Graph::template position<Label<'c', '_', 'b', 'l', 'o', 'c', 'k'>>() >= 0;

template <class View, class Blocks>
PLEAT_HOST_DEVICE constexpr auto in_blocks(const View& view, const Blocks& order) {
  [[maybe_unused]] const auto cut = [&](const auto& whole) {
    return whole.template unmerge<"c">(dim<"c_block">(order.blocks), dim<"c">(order.size));
  };
  if constexpr (comes_in_blocks<View>) {
    return view;
  } else if constexpr (Blocks::pads) {
    return cut(view.template pad<"c">(0_c, minus(times(order.blocks, order.size), view.template length<"c">())));
  } else {
    return cut(view);
  }
}

template <class View>
PLEAT_HOST_DEVICE constexpr View slide_over(const View& view) {
  return view;
}

// Pads each axis as far as its taps reach, and gives it a second dimension for them.
template <class View, class Axis, class... Rest>
PLEAT_HOST_DEVICE constexpr auto slide_over(const View& view, const Axis& axis, const Rest&... rest) {
  const auto reach = times(minus(axis.taps, 1_c), axis.dilation);
  const auto left = larger(minus(0_c, plus(axis.origin, smaller(reach, 0_c))), 0_c);
  const auto end = sum(axis.origin, times(minus(axis.outputs, 1_c), axis.stride), larger(reach, 0_c), 1_c);
  const auto right = larger(minus(end, view.template length<Axis::Label::name>()), 0_c);
  return slide_over(view.template pad<Axis::Label::name>(left, right)
                        .template embed<Axis::Label::name>(plus(axis.origin, left),
                                                           term<Axis::Label::name>(axis.outputs, axis.stride),
                                                           term<Axis::TapLabel::name>(axis.taps, axis.dilation)),
                    rest...);
}

// (pixel, reduction): what the filter meets at each output pixel.
template <class View, class Blocks, class... Axes>
  requires requires { Blocks::pads; }
PLEAT_HOST_DEVICE constexpr auto patch_matrix(const View& source, const Blocks& order, const Axes&... axes) {
  return slide_over(in_blocks(source, order), axes...)
      .template merge<"pixel", "n", Axes::Label::name..., "i">()
      .template merge<"reduction", "c_block", Axes::TapLabel::name..., "c">()
      .template reorder<"pixel", "reduction">();
}

// (k, reduction)
template <class... Labels, class View, class Blocks>
PLEAT_HOST_DEVICE constexpr auto filter_matrix(const View& filter, const Blocks& order) {
  return in_blocks(filter, order)
      .template merge<"reduction", "c_block", Labels::name..., "c">()
      .template reorder<"k", "reduction">();
}

// With few channels, one tap would fill little of a step. So in two dimensions, a step takes a whole column of taps
// instead: the reduction runs over (tap across, tap down, channel), with the last two padded to Size together.
template <int Size, class Channels>
struct ColumnOfTaps {
  Channels channels;

  template <class Down, class Across, class View>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto reduction_of(const View& view) const {
    const auto column = view.template slice<"c">(0_c, channels).template merge<"c", Down::name, "c">();
    return column.template pad<"c">(0_c, Size - column.template length<"c">())
        .template slice<"c">(0_c, Constant<Size>{})
        .template merge<"reduction", Across::name, "c">();
  }
};

template <class View, int Size, class Channels, class Down, class Across>
PLEAT_HOST_DEVICE constexpr auto patch_matrix(const View& source, const ColumnOfTaps<Size, Channels>& order,
                                              const Down& down, const Across& across) {
  return order
      .template reduction_of<typename Down::TapLabel, typename Across::TapLabel>(slide_over(source, down, across))
      .template merge<"pixel", "n", Down::Label::name, Across::Label::name, "i">()
      .template reorder<"pixel", "reduction">();
}

template <class... Labels, class View, int Size, class Channels>
PLEAT_HOST_DEVICE constexpr auto filter_matrix(const View& filter, const ColumnOfTaps<Size, Channels>& order) {
  return order.template reduction_of<Labels...>(filter).template reorder<"k", "reduction">();
}

// (pixel, c)
template <class... Labels, class View>
PLEAT_HOST_DEVICE constexpr auto pixel_matrix(const View& activations) {
  return activations.template merge<"pixel", "n", Labels::name..., "i">().template reorder<"pixel", "c">();
}

template <class View>
PLEAT_HOST_DEVICE constexpr auto transposed(const View& matrix) {
  constexpr auto ids = View::Graph::visible();
  return describe(make_graph<Sequence<ids.items[1], ids.items[0]>>(matrix.graph.dims, matrix.graph.links));
}

// One group's share of a dimension.
template <Name N, class View, class Groups, class Count>
PLEAT_HOST_DEVICE constexpr auto group_of(const View& view, Groups /*groups*/, [[maybe_unused]] int group,
                                          [[maybe_unused]] Count count) {
  if constexpr (is_constant<Groups, 1>) {
    return view;
  } else {
    return view.template slice<+N>(times(group, count), count);
  }
}

// Gives a length a multiplier that the host made, so that the device can merge it without making one.
template <Name N, class View, class Length>
PLEAT_HOST_DEVICE constexpr auto with_length(const View& view, Length length) {
  if constexpr (same<decltype(view.template length<+N>()), Length>) {
    return view;
  } else {
    return view.template slice<+N>(0_c, length);
  }
}

}  // namespace pleat::detail
