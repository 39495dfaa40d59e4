// Pairs of neighbouring pixels as more channels.
//
// With few channels, an image has no vectors to read. But where a filter moves by an even stride, two neighbouring
// taps always meet the same aligned pair of pixels. So each pair becomes one pixel, whose channels come in blocks: both
// pixels of one channel in NCHW, and both pixels of all channels in NHWC.
#pragma once

#include "../copy/tensor.hpp"

namespace pleat::detail {

// The source's "c" is the memory that the blocks span, which lie `apart`.
template <class View, class Order, class Apart>
PLEAT_HOST_DEVICE constexpr auto paired_source(const View& source, const Order& order, Apart apart) {
  return source.template embed<"c">(term<"c_block">(order.blocks, apart), term<"c">(order.size, 1_c));
}

// A tap of padding `before` the filter, or after it, makes whole pairs.
template <class View, class Order>
PLEAT_HOST_DEVICE constexpr auto paired_filter(const View& filter, const Order& order, int before) {
  const int taps = before + filter.template length<"w">();
  return filter.template pad<"w">(before, taps % 2)
      .template unmerge<"w">(dim<"w">(ceil_div(taps, 2)), dim<"member">(2_c))
      .template unmerge<"c">(dim<"c_block">(order.blocks), dim<"c">(value_of(order.size) / 2))
      .template merge<"c", "member", "c">();
}

}  // namespace pleat::detail
