// A rectangle of outputs, and the halo of the source that it reads.
#pragma once

#include "../../atom/mma_sync.hpp"
#include "../../feed/threads.hpp"
#include "../algorithm.hpp"
#include "rectangle.hpp"

namespace pleat {

struct StencilConfig {
  int n = 32;          // The filters of a tile: 16 or 32, or in a correlation 64.
  int min_blocks = 3;  // On each multiprocessor.
  // Of the vectors to which a pixel's channels are padded. A correlation can also have 8, which suits an RGB image.
  int vector_bytes = 16;

  bool operator==(const StencilConfig&) const = default;

  static constexpr int m = 256;  // The most outputs.
  static constexpr int warps = detail::Walk::threads / 32;
  // Beside the few products of a narrower tile, that takes as long as reading the result again.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool carries_tallies() const { return n == 64; }
  // So many blocks fit Hopper's shared memory, and one fits any GPU's.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int shared_bytes() const {
    return detail::lesser(220 / min_blocks, 99) * 1024;
  }
};

namespace detail {

struct StencilTile {
  int rows = 1;
  int columns = 1;
  int taps = 1;  // In a plane, in the longest phase.
  Rectangle halo{};
  Walk walk{};

  // With up to `most` outputs, in lines of up to `widest`. It has one vector of each pixel, and no walk yet.
  static constexpr StencilTile of(const Task& task, int widest, int most) {
    const int columns = even_piece(task.positions(2), widest);
    const int rows = even_piece(task.positions(1), greater(most / columns, 1));
    const int across = places(task, 2, columns);
    return {rows,
            columns,
            static_cast<int>(task.taps(1) * task.taps(2)),
            {places(task, 1, rows), across, static_cast<int>(lesser<int64>(stride(task, 2), across))}};
  }

  // Of one part.
  [[nodiscard]] constexpr int64 count(const Task& task) const {
    return task.batch * task.positions(0) * ceil_div(task.positions(1), rows) * ceil_div(task.positions(2), columns);
  }

  // (n, d, band, stripe)
  PLEAT_HOST_DEVICE static constexpr auto order(int images, int layers, int bands, int stripes) {
    return numbering(dim<"n">(images), dim<"d">(layers), dim<"h">(bands), dim<"w">(stripes));
  }

  // A product takes two vectors of the reduction.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int reduction() const { return round_up(taps * halo.vectors, 2); }

 private:
  static constexpr int64 stride(const Task& task, int a) {
    return task.form == Form::backward ? 1 : task.axes[a].stride;
  }
  // Any count that is too many will do for a larger one.
  static constexpr int places(const Task& task, int a, int outputs) {
    const TaskAxis& axis = task.axes[a];
    const int64 dilation =
        task.form == Form::backward ? axis.dilation / gcd(axis.stride, axis.dilation) : axis.dilation;
    return static_cast<int>(lesser<int64>((outputs - 1) * stride(task, a) + (task.taps(a) - 1) * dilation + 1, 7000));
  }
};

constexpr Objection objection_to_stencils(const Task& task, Promise promise) {
  if (const Objection objection = objection_to_size(task, promise)) return objection;
  if (task.bundle > 1 || task.spreads || promise.wide || task.has_sparse_phases())
    return "It takes only a plain convolution, with 32-bit indices.";
  if (task.source.parts > 0) return "It reads only what lies in memory.";
  if (task.inner != 1) return "It does not take a batch inside the image.";
  if (task.channels == 0 || lesser(task.channels, task.filters) > (task.groups > 1 ? 64 : 32) ||
      task.taps(1) * task.taps(2) > 512)
    return "It takes only up to 32 channels or filters, or 64 in a group, and up to 512 taps in a plane.";
  const bool apart = task.axes[1].taps <= task.axes[1].stride && task.axes[2].taps <= task.axes[2].stride;
  const bool has_no_rows = task.role() == Role::correlation && task.channels <= 4;
  return apart && !has_no_rows ? "No two outputs share a pixel of their halo." : nullptr;
}

constexpr Fetch fetch_for(const Task& task, Side side, int vector_bytes = 16) {
  if (objection_to_reading(task, side, Reading::channels, vector_bytes) == nullptr) return Fetch::vectors;
  return vector_bytes == 8 || 2 * task.*side.channels <= task.widest_vector() ? Fetch::few_scalars : Fetch::scalars;
}

// The reduction runs over (taps, channels in whole vectors).
constexpr Order stencil_order(const Task& task, int vector_bytes = 16) {
  Order order = Order::plain(task);
  order.block_size = round_up(task.channels, vector_bytes / task.bytes);
  return order;
}

// Of the tiles with lines of 16, 32 and so on, this gives the one for which plan(tile) proposes the fewest cycles. Each
// has as many rows as it can, unless plan() objects, or the tiles are too few to hide each other's waits.
template <class Schedule, class Plan>
constexpr Proposal<Schedule> quickest_stencil(const Task& task, const Plan& plan) {
  Proposal<Schedule> best{{"No halo of its fits the shared memory, beside the filter."}};
  const int64 line = round_up(task.positions(2), 16);
  const auto narrowest = static_cast<int>(lesser(greater<int64>(StencilConfig::m / task.positions(1), 16), line));
  for (int widest = narrowest; widest <= StencilConfig::m && widest < 2 * line; widest *= 2) {
    for (int most = StencilConfig::m; most >= 16; most /= 2) {
      const StencilTile tile = StencilTile::of(task, lesser(widest, most), most);
      const Proposal<Schedule> proposal = plan(tile);
      if (proposal.outlook.objection != nullptr) continue;
      if (best.outlook.objection != nullptr || proposal.outlook.cycles < best.outlook.cycles) best = proposal;
      if (most < StencilConfig::m || tile.count(task) > 512) break;
    }
  }
  return best;
}

// Of a table with an entry for each vector of a reduction, which is read a step ahead.
PLEAT_HOST_DEVICE constexpr int table_length(int vectors) { return round_up(vectors, 4) + 4; }

// (row, k) of the line that this lane names in an atom's operand, with so many k in a vector.
template <int Vector, Along Contiguous>
PLEAT_DEVICE Array<int, 2> line_of_a() {
  return matrix_lines<Vector, Contiguous>().base_index({thread_index() & 31});
}

// An instruction takes both halves of B's k from neighbouring registers, so B's middle matrices change places.
template <int Vector, Along Contiguous>
PLEAT_DEVICE Array<int, 2> line_of_b() {
  constexpr auto swapped = packed(dim<"k">(2_c), dim<"row">(2_c), dim<"line">(8_c)).merge<"lane", "row", "k", "line">();
  return matrix_lines<Vector, Contiguous>().base_index({swapped.offset({thread_index() & 31})});
}

template <Along Contiguous, class T>
PLEAT_DEVICE auto load_b(const T* line) {
  const auto loaded = load_matrices<Contiguous == Along::row>(line);
  return decltype(loaded){{loaded.words[0], loaded.words[2], loaded.words[1], loaded.words[3]}};
}

// Of the places that an output's taps read along an axis, how far the lowest lies from the first tap's.
template <class AnySlide>
PLEAT_HOST_DEVICE constexpr int lowest_tap(const AnySlide& axis) {
  return lesser((axis.taps.value - 1) * axis.dilation, 0);
}

// (pixel, reduction) of a staged halo. An offset is a share of the pixel plus one of the reduction.
template <class Halo, class Down, class Across>
PLEAT_HOST_DEVICE constexpr auto staged_patches(const Halo& halo, Divisor<int> rows, const Down& down,
                                                Divisor<int> columns, const Across& across) {
  return halo
      .template embed<"h">(-lowest_tap(down), term<"h">(rows, down.stride), term<"h_tap">(down.taps, down.dilation))
      .template embed<"w">(-lowest_tap(across), term<"w">(columns, across.stride),
                           term<"w_tap">(across.taps, across.dilation))
      .template merge<"pixel", "h", "w">()
      .template merge<"reduction", "h_tap", "w_tap", "vector">()
      .template reorder<"pixel", "reduction">();
}

// One group's source, from which the halos of a part come.
template <class Source, class Views>
struct Halos {
  const Source& source;
  const Views& views;

  // (h, w, c), as a tap in depth meets it for an output's layer.
  [[nodiscard]] PLEAT_DEVICE auto plane(int image, int layer, int tap) const {
    const auto own = group_of<"c">(source.view, views.sizes.groups, views.group, views.sizes.channels);
    return source.seen_as(slide_over(own, get<0>(views.axes))
                              .template freeze<"n">(image)
                              .template freeze<"d">(layer)
                              .template freeze<"d_tap">(tap)
                              .template freeze<"i">(0_c)
                              .template pad<"h">(greater(-start<1>(), 0), 0_c)
                              .template pad<"w">(greater(-start<2>(), 0), 0_c)
                              .template reorder<"h", "w", "c">());
  }

  // In a plane, of the outputs from this one on.
  [[nodiscard]] PLEAT_DEVICE Array<int, 3> corner(int row, int column, int channel) const {
    return {greater(start<1>(), 0) + row * get<1>(views.axes).stride,
            greater(start<2>(), 0) + column * get<2>(views.axes).stride, channel};
  }

 private:
  template <int Axis>
  [[nodiscard]] PLEAT_DEVICE int start() const {
    return get<Axis>(views.axes).origin + lowest_tap(get<Axis>(views.axes));
  }
};

// (h, w, c) of one group's target, or of an epilogue's tensor, in a part's own positions.
template <class Views, class AnyTensor>
PLEAT_HOST_DEVICE constexpr auto plane_of_target(const Views& views, const AnyTensor& target, int image, int layer) {
  const auto own = group_of<"c">(target.view, views.sizes.groups, views.group, views.sizes.filters);
  return target.seen_as(positions_of(own, get<0>(views.axes), get<1>(views.axes), get<2>(views.axes))
                            .template freeze<"n">(image)
                            .template freeze<"d">(layer)
                            .template freeze<"i">(0_c)
                            .template reorder<"h", "w", "c">());
}

}  // namespace detail
}  // namespace pleat
