// Images laid out so that every tap of a small filter is a shift.
//
// Both activations become one long run of pixels, in which lines have the same length and images the same number of
// lines. An output then meets tap (y, x) of the source a fixed number of pixels further on. The source's extra pixels
// are its padding, and the output's are zeros. A wide image is cut into strips, which keeps the shifts short.
#pragma once

#include "../../view/convolution_matrices.hpp"

namespace pleat::detail {

// Along each of the last two axes.
inline constexpr int halo_taps = 3;
// No shift is longer.
inline constexpr int halo_limit = 192;

struct HaloCut {
  int strips;
  int strip;  // The outputs in a line of a strip.
  int line;   // Those, and room for the taps.
  int lines;
  int top;  // The source's padding.
  int left;
};

// Pixels from an output to its first tap, and between its taps.
struct HaloShifts {
  int first;
  int down;
  int across;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int longest() const { return first + (halo_taps - 1) * (down + across); }
};

// Cuts "w" into strips, each of which sees `width` pixels. All the numbers are multiples of Grain, so that vectors of
// so many pixels survive.
template <int Grain, class View>
PLEAT_HOST_DEVICE constexpr auto in_halo_strips(const View& view, const HaloCut& cut, int left, int width) {
  const int right = (cut.strips - 1) * cut.strip + width - left - view.template length<"w">();
  return view.template pad<"w">(multiple_of<Grain>(left), multiple_of<Grain>(greater(right, 0)))
      .template embed<"w">(term<"strip">(cut.strips, multiple_of<Grain>(cut.strip)),
                           term<"w">(multiple_of<Grain>(width), 1_c));
}

// (part, d_tap, c, pixel) of a source (n, c, d, h, w).
template <int Grain, class View, class Channels, class Depth>
PLEAT_HOST_DEVICE constexpr auto halo_source(const View& source, int parts, Channels channels, const HaloCut& cut,
                                             const Depth& depth) {
  return slide_over(in_halo_strips<Grain>(source, cut, cut.left, cut.line), depth,
                    slide_of<Label<'h'>>(cut.lines, 1_c, 1_c, 1_c, -cut.top))
      .template freeze<"h_tap">(0_c)
      .template unmerge<"c">(dim<"part">(parts), dim<"c">(channels))
      .template merge<"pixel", "n", "d", "strip", "h", "w">()
      .template reorder<"part", "d_tap", "c", "pixel">();
}

// (part, c, pixel) of an output (n, c, d, h, w).
template <int Grain, class View, class Filters>
PLEAT_HOST_DEVICE constexpr auto halo_output(const View& output, int parts, Filters filters, const HaloCut& cut) {
  return in_halo_strips<Grain>(output, cut, 0, cut.strip)
      .template pad<"w">(0_c, multiple_of<Grain>(cut.line - cut.strip))
      .template pad<"h">(0_c, cut.lines - output.template length<"h">())
      .template unmerge<"c">(dim<"part">(parts), dim<"c">(filters))
      .template merge<"pixel", "n", "d", "strip", "h", "w">()
      .template reorder<"part", "c", "pixel">();
}

// (column, pixel) of a source (c, pixel): what each output meets in one row of taps, in one block of channels.
template <int Block, class View>
PLEAT_HOST_DEVICE constexpr auto halo_taps_across(const View& source, const HaloShifts& shifts, int block,
                                                  int tap_down) {
  return source.template pad<"c">(0_c, Constant<Block>{})
      .template slice<"c">(block * Block, Constant<Block>{})
      .template pad<"pixel">(0_c, shifts.longest())
      .template embed<"pixel">(shifts.first + tap_down * shifts.down, term<"w">(Constant<halo_taps>{}, shifts.across),
                               term<"pixel">(source.template length<"pixel">(), 1_c))
      .template merge<"column", "w", "c">()
      .template reorder<"column", "pixel">();
}

// (split, part, d, c_block, h, k, column) of sums (split, part, k, c, d, h, w). The columns are the taps across, each
// with a block of channels.
template <int Block, class View>
PLEAT_HOST_DEVICE constexpr auto halo_sums(const View& sums) {
  const auto all_taps = [](const auto& view, auto axis) {
    constexpr auto name = decltype(axis)::name;
    return view.template pad<name>(0_c, halo_taps - view.template length<name>())
        .template slice<name>(0_c, Constant<halo_taps>{});
  };
  const ChannelBlocks<int, Constant<Block>, true> blocks{ceil_div(int{sums.template length<"c">()}, Block), {}};
  return all_taps(all_taps(in_blocks(sums, blocks), Label<'h'>{}), Label<'w'>{})
      .template merge<"column", "w", "c">()
      .template reorder<"split", "part", "d", "c_block", "h", "k", "column">();
}

}  // namespace pleat::detail
