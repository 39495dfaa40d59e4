// A rectangle of an image in shared memory, which is counted in vectors, each a few channels of one pixel.
// Any eight can be the rows of a fragment, so a tap is only an offset, whatever the stride and the dilation.
#pragma once

#include "../../copy/window.hpp"
#include "../../scheduler/numbering.hpp"

namespace pleat::detail {

struct Rectangle {
  int rows = 1;
  int columns = 1;
  int stride = 1;   // Between the columns that neighbouring outputs read.
  int vectors = 1;  // Of each pixel.

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int line() const { return round_up(columns, stride); }
  // An odd pitch spreads a pixel's vectors over the banks.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int plane() const { return (rows * line()) | 1; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int size() const { return vectors * plane(); }

  // (vector, h, w). A line is sorted by the remainders of the stride, so that neighbouring outputs read neighbours.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto view() const {
    return strided(term<"vector">(divisor(vectors), plane()), term<"h">(divisor(rows), line()),
                   term<"step">(line() / stride, 1_c), term<"rest">(stride, line() / stride))
        .merge<"w", "step", "rest">();
  }
};

// How a rectangle is read: in vectors, or in scalars, which may fill only 8 bytes of a vector. All pass
// through registers, since cp.async takes a cycle for each vector that lands apart from its neighbour.
enum class Fetch { vectors, scalars, few_scalars };

// Each thread walks down a band of rows in one column, so that little of an address is worked out twice.
struct Walk {
  static constexpr int threads = 128;

  Fetch fetch = Fetch::scalars;
  int band = 1;

  // The rows whose loads are in flight together.
  PLEAT_HOST_DEVICE static constexpr int rows_of(Fetch fetch) { return fetch == Fetch::scalars ? 3 : 6; }

  [[nodiscard]] constexpr int starts(const Rectangle& area) const {
    return ceil_div(ceil_div(area.rows, band) * area.columns * area.vectors, threads);
  }
  [[nodiscard]] constexpr int steps(const Rectangle& area) const { return starts(area) * band / rows_of(fetch); }
  // Of one thread.
  [[nodiscard]] constexpr int instructions(const Rectangle& area) const {
    return 80 * starts(area) + (fetch == Fetch::vectors ? 80 : 240) * steps(area);
  }

  static constexpr Walk over(const Rectangle& area, Fetch fetch) {
    const auto in = [&](int bands) { return Walk{fetch, round_up(ceil_div(area.rows, bands), rows_of(fetch))}; };
    const Walk few = in(greater(threads / (area.columns * area.vectors), 1));
    const Walk many = in(ceil_div(3 * threads, area.columns * area.vectors));
    return few.instructions(area) <= many.instructions(area) ? few : many;
  }
};

template <class T, int VectorBytes = 16>
class RectangleLoader {
  static constexpr int width = VectorBytes / sizeof(T);

 public:
  PLEAT_HOST_DEVICE constexpr RectangleLoader(const Rectangle& area, Walk walk)
      : view_(area.view()),
        // Neighbouring threads load a pixel's vectors, or the scalars of neighbouring pixels.
        starts_(walk.fetch == Fetch::vectors
                    ? starts_of(ceil_div(area.rows, walk.band), 1, area.columns, area.vectors)
                    : starts_of(ceil_div(area.rows, walk.band), area.vectors, area.columns, 1)),
        walk_(walk) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr const auto& view() const { return view_; }

  // The image is (h, w, c).
  template <class Image>
  PLEAT_DEVICE void load(T* to, const Image& image, const Array<int, 3>& first) const {
    if (walk_.fetch == Fetch::vectors) {
      load_by<Fetch::vectors>(to, image, first);
    } else if (VectorBytes == 16 && walk_.fetch == Fetch::scalars) {
      if constexpr (VectorBytes == 16) load_by<Fetch::scalars>(to, image, first);
    } else {
      load_by<Fetch::few_scalars>(to, image, first);
    }
  }

 private:
  PLEAT_HOST_DEVICE static constexpr auto starts_of(int bands, int outer, int columns, int inner) {
    return numbering(dim<"band">(bands), dim<"outer">(outer), dim<"w">(columns), dim<"inner">(inner));
  }

  template <Fetch How, class Image>
  PLEAT_DEVICE void load_by(T* to, const Image& image, const Array<int, 3>& first) const {
    constexpr int rows = Walk::rows_of(How);
    constexpr int channels = How == Fetch::few_scalars ? widest_vector<T> / 2 : width;
    PLEAT_NO_UNROLL
    for (int number = thread_index(); number < starts_.lengths()[0]; number += Walk::threads) {
      const auto at = starts_.base_index({number});
      const int vector = at[1] + at[3];
      const int top = at[0] * walk_.band;
      const int bottom = lesser(top + walk_.band, view_.lengths()[1]);
      Window<ThreadShape<Extents<rows, 1, channels>>, Image, 2, How == Fetch::vectors ? width : 1> pixels(
          image, {first[0] + top, first[1] + at[2], first[2] + vector * width}, 0);
      PLEAT_NO_UNROLL
      for (int row = top; row < bottom; row += rows) {
        const auto values = pixels.load();
        PLEAT_UNROLL
        for (int i = 0; i < rows; ++i) {
          Vector<T, width> pixel{};
          pixel.set_piece(0, values.template gather<2, channels>(i * channels));
          if (row + i < bottom) shared_store(to + view_.offset({vector, row + i, at[2]}) * width, pixel);
        }
        pixels.template move<0>(rows);
      }
    }
  }

  decltype(Rectangle{}.view()) view_;
  decltype(starts_of(1, 1, 1, 1)) starts_;
  Walk walk_;
};

}  // namespace pleat::detail
