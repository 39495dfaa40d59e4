// Runs a mapped() operand's functor over a tile that is already in shared memory. The tile's columns are channels, and
// it has no padding.
//
// One warp on each scheduler does this, so every branch and every wait for a load costs its whole latency.
#pragma once

#include "../copy/computed.hpp"
#include "../kernel/config.hpp"

namespace pleat::detail {

struct NoMapper {};

// A thread takes one vector of channels in some neighbouring rows, which mostly have the same extras.
template <class Atom, int Rows, class Source>
struct TileMapper {
  using T = typename Atom::Operand;
  static constexpr int width = widest_vector<T>;
  static constexpr int vectors = 8;
  static constexpr int own_rows = Rows * vectors / Atom::lanes;

  Source source;            // (n, c)
  Divisor<int> image_rows;  // So many have the same extras.

  // Starts to load the thread's first extras for the tile at this origin.
  [[nodiscard]] PLEAT_DEVICE auto fetch(Array<int, 2> origin, int thread) const {
    const auto own = place_of(thread);
    return extras_at(divide(origin[0] + own[0], image_rows), origin[1] + own[1], source.parts);
  }

  // Calls use(functor). One that chooses at run time may have settled(use), which then chooses outside the caller's
  // loop.
  template <class Use>
  PLEAT_DEVICE void with_functor(const Use& use) const {
    if constexpr (requires { source.functor.value.settled(use); }) {
      source.functor.value.settled(use);
    } else {
      use(source.functor.value);
    }
  }

  // The whole warpgroup must call.
  template <class Functor, class Extras>
  PLEAT_DEVICE void map(const Functor& functor, T* stage, Array<int, 2> origin, int thread, Extras extras) const {
    const auto own = place_of(thread);
    const auto tile = Atom::template tile<Rows, vectors * width, Along::k>();
    const auto line = [&](int row) { return stage + tile.offset({own[0] + row, own[1]}); };
    // Columns past the last channel must stay zero.
    uint32 left = origin[1] + own[1] < source.view.lengths()[1] ? (1U << own_rows) - 1 : 0;
    PLEAT_NO_UNROLL
    for (int image = divide(origin[0] + own[0], image_rows) + 1;; ++image) {
      const uint32 now = left & ((1U << lesser(image * image_rows.value - origin[0] - own[0], own_rows)) - 1);
      left ^= now;
      Array<Vector<T, width>, own_rows> lines;
      PLEAT_UNROLL
      for (int row = 0; row < own_rows; ++row) lines[row] = shared_load<width>(line(row));
      PLEAT_UNROLL
      for (int row = 0; row < own_rows; ++row) {
        const Vector<T, width> results = mapped_line(functor, lines[row], extras);
        if (has_bit(now, row)) shared_store(line(row), results);
      }
      if (lanes_where(left != 0) == 0) return;
      extras = extras_at(image, origin[1] + own[1], source.parts);
    }
  }

 private:
  // Of its first element.
  PLEAT_DEVICE static Array<int, 2> place_of(int thread) {
    const auto own = lanes_along<1, vectors, Atom::lanes>().base_index({thread});
    return {own[0] * own_rows, own[1] * width};
  }

  template <int... I, class... Parts>
  PLEAT_DEVICE static auto extras_at(int image, int channel, const Slots<Sequence<0, I...>, Parts...>& parts) {
    [[maybe_unused]] const auto load = [&]<class Part>(const Part& part) PLEAT_INLINED {
      return Window<ThreadShape<Extents<1, width>>, Part>(part, {image, channel}, 0).load();
    };
    return tuple(load(get<I>(parts))...);
  }

  template <class Functor, int... I, class... Extras>
  PLEAT_DEVICE static Vector<T, width> mapped_line(const Functor& functor, Vector<T, width> line,
                                                   [[maybe_unused]] const Slots<Sequence<I...>, Extras...>& extras) {
    Vector<float, width> results{};
    PLEAT_UNROLL
    for (int c = 0; c < width; ++c)
      results.set(c, convert<float>(functor(convert<float>(line[c]), argument_of<float>(get<I>(extras)[c])...)));
    line = convert<T>(results);
    // Or else all this would sink into a branch round the store.
    PLEAT_UNROLL
    for (uint32& word : line.words) word = known_from_here(word);
    return line;
  }
};

}  // namespace pleat::detail
