// Loaders through TMA. It moves boxes of the view's base descriptor, and the view says where each starts. So
// within a box, each of the view's two dimensions must walk one of the base's, and padding must lie outside the base.
//
// Boxes are a whole line wide. A tile with a shorter k leaves the rest of each line unread.
//
// TMA takes twice as long to fill a line with zeros as to fetch one. So the rows past a matrix's last are left out
// where they can be. They keep whatever the stage held, which reaches only sums that are never stored.
#pragma once

#include "../view/convolution_matrices.hpp"
#include "seam.hpp"
#include "thread_loader.hpp"

namespace pleat::detail {

template <class Operand>
inline constexpr int tma_line = tma_line_bytes / sizeof(Operand);

// The rows of each box, for tiles that take one or a few. The last tile then needs only those that hold its own rows.
PLEAT_HOST_DEVICE constexpr int rows_of_a_box(int64 rows, int tile_rows) {
  if (rows <= tile_rows) return static_cast<int>(greater<int64>(rows, 1));
  return static_cast<int>(gcd(tile_rows, round_up(rows % tile_rows, tile_rows % 64 == 0 ? 64 : 32)));
}

// Loader::load(stage, full, map, view, row, k, rows) asks for so many of a tile's rows, which are loaded_rows(left) if
// the matrix has `left` from there on.
template <class Loader, int Depth, class Part>
class TmaCursor {
 public:
  PLEAT_DEVICE TmaCursor(const Loader& loader, const TensorMap& map, const Part& source, int row, int k, int thread)
      : loader_(loader),
        map_(map),
        view_(source.view),
        row_(row),
        k_(k),
        rows_(loader.loaded_rows(greater<int>(view_.lengths()[0] - row, 0))),
        issues_(thread == 0) {}

  [[nodiscard]] PLEAT_DEVICE int tma_bytes() const { return rows_ * tma_line_bytes; }

  PLEAT_DEVICE void prefetch() {}

  template <class T>
  PLEAT_DEVICE void fill(T* stage, uint64* full) {
    if (issues_) loader_.load(stage, full, map_, view_, row_, k_, rows_);
  }

  PLEAT_DEVICE void advance(int tiles) { k_ += tiles * Depth; }

 private:
  const Loader& loader_;
  const TensorMap& map_;
  typename Part::View view_;
  int row_;
  int k_;
  int rows_;
  bool issues_;
};

template <class View>
using BaseLink = typename View::Graph::template LinkAt<0>;

// Starts a tensor map on these dimensions of the view's base, innermost first.
template <class Operand, class View, int Rank>
PLEAT_HOST_DEVICE constexpr TensorMapShape base_shape(const View& view, const Array<int, Rank>& order) {
  using Base = BaseLink<View>;
  const auto lengths = Base::uppers(view.graph.lengths());
  const auto strides =
      get<0>(view.graph.links).transform.template known_coefficients<Seeing::values>(Iota<Base::upper_count>{});
  TensorMapShape shape{.element_bytes = sizeof(Operand), .rounds_to_tf32 = same<Operand, tfloat32>, .rank = Rank};
  for (int i = 0; i < Rank; ++i) {
    shape.lengths[i] = lengths[order[i]];
    shape.strides[i] = strides[order[i]].value;
    shape.box[i] = i == 0 ? tma_line<Operand> : 1;
  }
  return shape;
}

template <class T, int N>
PLEAT_HOST_DEVICE constexpr Array<T, N> reversed(const Array<T, N>& items) {
  Array<T, N> result{};
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) result[i] = items[N - 1 - i];
  return result;
}

template <int... I>
PLEAT_HOST_DEVICE constexpr Array<int, sizeof...(I)> listed(Sequence<I...>) {
  return {I...};
}

// How a tile's rows are cut into boxes. With `Tall` ones, k must be contiguous, and the rows must walk a single
// dimension. Other boxes have as many rows as a line has elements.
template <class Operand, int Rows, bool Tall>
struct RowBoxes {
  Divisor<int> rows = divisor(Tall ? Rows : tma_line<Operand>);

  [[nodiscard]] PLEAT_DEVICE int covering(int left) const {
    if constexpr (Tall) return divide(lesser(left, Rows) + rows.value - 1, rows) * rows.value;
    return round_up(lesser(left, Rows), tma_line<Operand>);
  }

  // Calls visit(a box's first row).
  template <class Visit>
  PLEAT_DEVICE void each(int covered, const Visit& visit) const {
    if constexpr (Tall) {
      PLEAT_NO_UNROLL
      for (int box = 0; box < covered; box += rows.value) visit(box);
    } else {
      PLEAT_UNROLL
      for (int box = 0; box < Rows; box += tma_line<Operand>) {
        if (box < covered) visit(box);
      }
    }
  }
};

template <Along Contiguous>
struct ActivationBoxes {
  static constexpr Delivery delivery = Delivery::tma;

  template <class Use>
  PLEAT_INLINED PLEAT_DEVICE void as_it_lies(const Use& use) const {
    use.template operator()<Contiguous>();
  }
};

// Rectangles. The base has up to five dimensions, of which the last is contiguous.
template <class Operand, int Rows, int Depth, Along Contiguous, bool RowsWalkOne>
struct BoxLoader : ActivationBoxes<Contiguous> {
  template <class Part>
  using Cursor = TmaCursor<BoxLoader, Depth, Part>;
  static constexpr bool takes_fewer_rows = false;
  static constexpr bool tall = Contiguous == Along::k && RowsWalkOne;

  RowBoxes<Operand, Rows, tall> boxes{};

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr BoxLoader fitted_to(int64 rows, int /*tile_rows*/) const {
    BoxLoader loader = *this;
    if (tall) loader.boxes.rows = divisor(rows_of_a_box(rows, Rows));
    return loader;
  }
  [[nodiscard]] PLEAT_DEVICE int loaded_rows(int left) const { return boxes.covering(left); }

  template <class View>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr TensorMapShape shape(const View& view) const {
    constexpr auto order = reversed(listed(Iota<BaseLink<View>::upper_count>{}));
    const int lines = Contiguous == Along::k ? boxes.rows.value : Depth;
    TensorMapShape shape = base_shape<Operand>(view, order);

    const auto line = [&](int number) {
      return Contiguous == Along::k ? view.base_index({number, 0}) : view.base_index({0, number});
    };
    const auto first = line(0);
    const auto next = line(1);
    const auto last = line(lines - 1);
    for (int i = 1; i < order.size; ++i) {
      const int walked = last[order[i]] - first[order[i]];
      if (next[order[i]] != first[order[i]]) shape.box[i] = lines;
      if (walked != shape.box[i] - 1)
        refuse("A box must lie along one dimension of its tensor", nullptr, walked, shape.box[i] - 1);
    }
    return shape;
  }

  template <class View>
  PLEAT_DEVICE void load(Operand* stage, uint64* full, const TensorMap& map, const View& view, int row, int k,
                         int rows) const {
    boxes.each(rows, [&](int box) PLEAT_INLINED {
      tma_load(stage + box * tma_line<Operand>, map, full, reversed(view.base_index({row + box, k})));
    });
  }
};

// Lines of channels, one for each of a run of pixels. The base is (n, c, d, h, w, i), where "i" has length 1.
template <class Operand, int Rows, int Depth, Along Contiguous, class AnySeam>
struct Im2colLoader : ActivationBoxes<Contiguous> {
  template <class Part>
  using Cursor = TmaCursor<Im2colLoader, Depth, Part>;
  static constexpr bool takes_fewer_rows = Contiguous == Along::k;  // Then one box is a whole tile.

  Array<Footprint, 3> footprints;
  bool deep;  // Without depth, TMA reaches further along the other axes.
  AnySeam seam;
  int lines = Depth;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Im2colLoader fitted_to(int64 rows, int tile_rows) const {
    Im2colLoader loader = *this;
    if (takes_fewer_rows) loader.lines = static_cast<int>(lesser<int64>(greater<int64>(rows, 1), tile_rows));
    return loader;
  }
  [[nodiscard]] PLEAT_DEVICE int loaded_rows(int left) const {
    return takes_fewer_rows ? lines : RowBoxes<Operand, Rows, false>{}.covering(left);
  }

  template <class View>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr TensorMapShape shape(const View& view) const {
    TensorMapShape shape = base_shape<Operand>(view, Array<int, 5>{1, 4, 3, 2, 0});
    if (!deep) shape = base_shape<Operand>(view, Array<int, 4>{1, 4, 3, 0});
    shape.im2col = true;
    shape.box[1] = lines;
    for (int i = 0; i < shape.rank - 2; ++i) {
      const Footprint& axis = footprints[2 - i];
      shape.lower_corner[i] = axis.lowest;
      shape.upper_corner[i] =
          static_cast<int>(axis.lowest + (axis.places - 1) * axis.stride - (shape.lengths[i + 1] - 1));
      shape.traversal[i] = axis.stride;
    }
    return shape;
  }

  template <class View>
  PLEAT_DEVICE void load(Operand* stage, uint64* full, const TensorMap& map, const View& view, int row, int k,
                         int rows) const {
    const auto load_box = [&](int box) PLEAT_INLINED {
      // TMA wants the pixel's place and the tap's shift apart.
      const auto first = view.base_index({row + box, k});
      const auto tap = Contiguous == Along::k ? view.base_index({0, k}) : view.base_index({row + box, 0});
      const auto shift = [&](int axis) { return static_cast<uint16>(tap[2 + axis] - footprints[axis].lowest); };
      const auto place = [&](int axis) { return first[2 + axis] - tap[2 + axis] + footprints[axis].lowest; };
      Operand* to = stage + box * tma_line<Operand>;
      const bool joined = same<AnySeam, Seam> && first[1] >= seam.channel;
      const TensorMap& own = (&map)[joined];
      const int channel = joined ? first[1] - seam.offset : first[1];
      if (deep) {
        tma_load_im2col(to, own, full, Array<int, 5>{channel, place(2), place(1), place(0), first[0]},
                        Array<uint16, 3>{shift(2), shift(1), shift(0)});
      } else {
        tma_load_im2col(to, own, full, Array<int, 4>{channel, place(2), place(1), first[0]},
                        Array<uint16, 2>{shift(2), shift(1)});
      }
    };
    if constexpr (takes_fewer_rows) {
      load_box(0);
    } else {
      RowBoxes<Operand, Rows, false>{}.each(rows, load_box);
    }
  }
};

// One box of rows for each tile. The base is (n, c), and then dimensions of length 1.
template <class Operand, int Depth>
struct RowLoader : ActivationBoxes<Along::k> {
  template <class Part>
  using Cursor = TmaCursor<RowLoader, Depth, Part>;
  static constexpr bool takes_fewer_rows = true;

  Seam seam;
  int lines = 0;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr RowLoader fitted_to(int64 rows, int tile_rows) const {
    return {{}, seam, static_cast<int>(lesser<int64>(greater<int64>(rows, 1), tile_rows))};
  }
  [[nodiscard]] PLEAT_DEVICE int loaded_rows(int /*left*/) const { return lines; }

  template <class View>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr TensorMapShape shape(const View& view) const {
    TensorMapShape shape = base_shape<Operand>(view, Array<int, 3>{1, 0, 2});
    shape.box[1] = lines;
    return shape;
  }

  template <class View>
  PLEAT_DEVICE void load(Operand* stage, uint64* full, const TensorMap& map, const View& view, int row, int k,
                         int /*rows*/) const {
    const auto first = view.base_index({row, k});
    const bool joined = first[1] >= seam.channel;
    tma_load(stage, (&map)[joined], full, Array<int, 3>{joined ? first[1] - seam.offset : first[1], first[0], 0});
  }
};

// A matrix that is contiguous along either dimension, chosen at run time. Its rows walk the base's second dimension,
// and k the last.
template <class Operand, int Rows, int Depth, int RowsOfAWarpgroup = Rows>
struct MatrixLoader {
  static constexpr Delivery delivery = Delivery::tma;
  template <class Part>
  using Cursor = TmaCursor<MatrixLoader, Depth, Part>;

  static constexpr bool takes_fewer_rows = false;

  bool along_rows;
  RowBoxes<Operand, Rows, true> boxes{};

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr MatrixLoader fitted_to(int64 rows, int /*tile_rows*/) const {
    return {along_rows, {divisor(along_rows ? tma_line<Operand> : rows_of_a_box(rows, Rows))}};
  }
  [[nodiscard]] PLEAT_DEVICE int loaded_rows(int left) const { return boxes.covering(left); }

  template <class Use>
  PLEAT_INLINED PLEAT_DEVICE void as_it_lies(const Use& use) const {
    if constexpr (either) {
      if (along_rows) return use.template operator()<Along::row>();
    }
    use.template operator()<Along::k>();
  }

  template <class View>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr TensorMapShape shape(const View& view) const {
    constexpr auto dimensions = listed(Iota<BaseLink<View>::upper_count>{});
    TensorMapShape shape = base_shape<Operand>(view, innermost_first(dimensions, along_rows));
    shape.box[dimensions.size - 2] = along_rows ? Depth : boxes.rows.value;
    return shape;
  }

  template <class View>
  PLEAT_DEVICE void load(Operand* stage, uint64* full, const TensorMap& map, const View& view, int row, int k,
                         int rows) const {
    const auto first = view.base_index({row, k});
    as_it_lies([&]<Along Contiguous>() PLEAT_INLINED {
      RowBoxes<Operand, Rows, Contiguous == Along::k>{boxes.rows}.each(rows, [&](int box) PLEAT_INLINED {
        auto at = first;
        at[1] += box;
        tma_load(stage + box * tma_line<Operand>, map, full, innermost_first(at, Contiguous == Along::row));
      });
    });
  }

 private:
  static constexpr bool either = may_lie_along_rows(sizeof(Operand), RowsOfAWarpgroup, Depth);

  template <int N>
  PLEAT_HOST_DEVICE static constexpr Array<int, N> innermost_first(const Array<int, N>& base, bool rows_first) {
    Array<int, N> order = reversed(base);
    order[0] = base[rows_first ? 1 : N - 1];
    order[N - 2] = base[rows_first ? N - 1 : 1];
    return order;
  }
};

}  // namespace pleat::detail
