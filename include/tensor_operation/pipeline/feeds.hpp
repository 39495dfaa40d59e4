// The ways in which an operand reaches a stage of the warp-specialised kernel.
//
// A feed lives in the kernel's arguments, and has a Cursor that walks one tile's reduction, in the source or a Part of
// it. prefetch() may run before the stage is empty. fill() then writes the stage, or starts to.
#pragma once

#include "../../utility/arch/tensor_map.hpp"
#include "../view/convolution_matrices.hpp"
#include "operand_loader.hpp"
#include "tma_limits.hpp"

namespace pleat::detail {

enum class Delivery { stores, async_copies, copy_engine };

// The loaders' threads copy, so any view will do.
template <class Atom, class Source, int Rows, int Depth, int Threads, Along Hint>
struct ThreadFeed {
  template <class Part>
  using LoaderOf = OperandLoader<Atom, Part, Rows, Depth, Threads, Hint, true>;
  static constexpr Delivery delivery = LoaderOf<Source>::async ? Delivery::async_copies : Delivery::stores;
  static constexpr Along contiguous = LoaderOf<Source>::contiguous;

  template <class Part>
  class Cursor {
    using Loader = LoaderOf<Part>;
    static_assert(Loader::contiguous == contiguous && Loader::async == (delivery == Delivery::async_copies));

   public:
    PLEAT_DEVICE Cursor(const ThreadFeed& /*feed*/, const Part& source, int64 row, int64 k, int thread)
        : loader_(source, row, k, thread) {}

    PLEAT_DEVICE void prefetch() {
      if constexpr (!Loader::async) loader_.fetch(nullptr);
    }

    PLEAT_DEVICE void fill(typename Atom::Operand* stage, uint64* /*full*/) {
      if constexpr (Loader::async) loader_.fetch(stage);
      loader_.deliver(stage);
    }

    PLEAT_DEVICE void advance(int /*tiles*/) {}  // Each fetch moves on by one.

   private:
    Loader loader_;
  };
};

// The copy engine moves boxes of the view's base descriptor, and the view says where each starts. So within a box, each
// of the view's two dimensions must walk one of the base's, and padding must lie outside the base.
template <class Boxes, int Rows, int Depth, Along Contiguous, int BoxRows>
struct TmaFeed {
  static constexpr Delivery delivery = Delivery::copy_engine;
  static constexpr Along contiguous = Contiguous;
  // A box's lines run along the contiguous dimension.
  static constexpr int box_lines = Contiguous == Along::k ? BoxRows : Depth;

  Boxes boxes;

  template <class Part>
  class Cursor {
   public:
    PLEAT_DEVICE Cursor(const TmaFeed& feed, const Part& source, int row, int k, int thread)
        : boxes_(feed.boxes), view_(source.view), row_(row), k_(k), issues_(thread == 0) {}

    PLEAT_DEVICE void prefetch() {}

    template <class T>
    PLEAT_DEVICE void fill(T* stage, uint64* full) {
      if (!issues_) return;
      PLEAT_UNROLL
      for (int row = 0; row < Rows; row += BoxRows) {
        boxes_.template load<Contiguous>(stage + row * Depth, full, view_, row_ + row, k_);
      }
    }

    PLEAT_DEVICE void advance(int tiles) { k_ += tiles * Depth; }

   private:
    const Boxes& boxes_;
    typename Part::View view_;
    int row_;
    int k_;
    bool issues_;
  };
};

template <class View>
using BaseLink = typename View::Graph::template LinkAt<0>;

// Starts a tensor map on these dimensions of the view's base, innermost first.
template <class Operand, class View, int Rank>
PLEAT_HOST_DEVICE TensorMapShape base_shape(const View& view, const Array<int, Rank>& order) {
  using Base = BaseLink<View>;
  const auto lengths = Base::uppers(view.graph.lengths());
  const auto strides =
      get<0>(view.graph.links).transform.template known_coefficients<Seeing::values>(Iota<Base::upper_count>{});
  TensorMapShape shape{.element_bytes = sizeof(Operand), .rounds_to_tf32 = same<Operand, tfloat32>, .rank = Rank};
  for (int i = 0; i < Rank; ++i) {
    shape.lengths[i] = lengths[order[i]];
    shape.strides[i] = strides[order[i]].value;
    shape.box[i] = i == 0 ? tma_line_bytes / shape.element_bytes : 1;
  }
  return shape;
}

// Rectangles. The base has up to five dimensions, of which the last is contiguous.
struct TiledBoxes {
  TensorMap map;

  template <class Operand, Along Contiguous, class View>
  PLEAT_HOST_DEVICE static TensorMapShape shape(const View& view, int lines) {
    constexpr int rank = BaseLink<View>::upper_count;
    Array<int, rank> order{};
    for (int i = 0; i < rank; ++i) order[i] = rank - 1 - i;
    TensorMapShape shape = base_shape<Operand>(view, order);

    const auto first = view.base_index({0, 0});
    const auto line = [&](int number) {
      return Contiguous == Along::k ? view.base_index({number, 0}) : view.base_index({0, number});
    };
    const auto next = line(1);
    const auto last = line(lines - 1);
    for (int i = 1; i < rank; ++i) {
      const int walked = last[order[i]] - first[order[i]];
      if (next[order[i]] != first[order[i]]) shape.box[i] = lines;
      if (walked != shape.box[i] - 1)
        refuse("A box must lie along one dimension of its tensor", nullptr, walked, shape.box[i] - 1);
    }
    return shape;
  }

  template <Along, class View>
  PLEAT_DEVICE void load(void* shared, uint64* full, const View& view, int row, int k) const {
    const auto first = view.base_index({row, k});
    auto at = first;
    PLEAT_UNROLL
    for (int i = 0; i < at.size; ++i) at[i] = first[at.size - 1 - i];
    tma_load(shared, map, full, at);
  }
};

// Lines of channels, one for each of a run of pixels. The base is (n, c, d, h, w, i), where "i" has length 1.
struct Im2colBoxes {
  TensorMap map;
  Array<int, 3> lowest;  // As the footprints have it.
  bool deep;             // Without depth, the engine reaches further along the other axes.

  template <class Operand, class View>
  PLEAT_HOST_DEVICE static TensorMapShape shape(const View& view, int lines, const Array<Footprint, 3>& footprints,
                                                bool deep) {
    TensorMapShape shape = deep ? base_shape<Operand>(view, Array<int, 5>{1, 4, 3, 2, 0})
                                : base_shape<Operand>(view, Array<int, 4>{1, 4, 3, 0});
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

  template <Along Contiguous, class View>
  PLEAT_DEVICE void load(void* shared, uint64* full, const View& view, int row, int k) const {
    // The engine wants the pixel's place and the tap's shift apart.
    const auto first = view.base_index({row, k});
    const auto tap = Contiguous == Along::k ? view.base_index({0, k}) : view.base_index({row, 0});
    const auto shift = [&](int axis) { return static_cast<uint16>(tap[2 + axis] - lowest[axis]); };
    const auto place = [&](int axis) { return first[2 + axis] - tap[2 + axis] + lowest[axis]; };
    if (deep) {
      tma_load_im2col(shared, map, full, Array<int, 5>{first[1], place(2), place(1), place(0), first[0]},
                      Array<uint16, 3>{shift(2), shift(1), shift(0)});
    } else {
      tma_load_im2col(shared, map, full, Array<int, 4>{first[1], place(2), place(1), first[0]},
                      Array<uint16, 2>{shift(2), shift(1)});
    }
  }
};

}  // namespace pleat::detail
