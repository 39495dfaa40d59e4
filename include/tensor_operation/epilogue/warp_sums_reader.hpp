// How an epilogue reads and writes its tensors where it runs on the sums in their own registers.
#pragma once

#include "../atom/mma_sync.hpp"
#include "column_cache.hpp"
#include "staged_store.hpp"

namespace pleat::detail {

// For a warp that holds 16 by Columns sums. `piece(column)` is 16 columns of the residual.
template <int Columns, class Index, class Piece>
struct WarpSumsReader {
  Array<Index, 2> origin;
  int in_cache;  // The place of the origin's column in a ColumnCache.
  Index end;     // Of the result's rows.
  int lane;
  const Piece& piece;

  [[nodiscard]] PLEAT_DEVICE Index rows() const { return end; }
  [[nodiscard]] PLEAT_DEVICE Array<Index, 2> index_of(int value) const {
    const auto at = warp_sums_layout<Columns>().base_index({lane, value});
    return {origin[0] + at[0], origin[1] + at[1]};
  }

  // Of each eight columns, a lane has this one and the next.
  [[nodiscard]] PLEAT_DEVICE int cached_column(int octet) const {
    return in_cache + warp_sums_layout<Columns>().base_index({lane, 0})[1] + 8 * octet;
  }

  template <class View>
  [[nodiscard]] PLEAT_DEVICE auto read(const SharedTensor<float, View>& cached) const {
    Array<float, Columns / 2> values;
    PLEAT_UNROLL
    for (int octet = 0; octet < Columns / 8; ++octet) {
      const auto pair = shared_load<2>(cached.data + cached.view.offset({cached_column(octet)}));
      PLEAT_UNROLL
      for (int v = 0; v < 4; ++v) values[4 * octet + v] = pair[v % 2];
    }
    return values;
  }

  template <class T, class View>
  [[nodiscard]] PLEAT_DEVICE auto read(const Tensor<T, View>& tensor) const {
    using AnyTensor = Tensor<T, View>;
    using Own = typename View::Index;
    constexpr int halves = repeats_down_the_rows<View>() ? 1 : 2;
    const auto loaded =
        Window<Shape<halves>, AnyTensor, 1, 1>(tensor, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, lane)
            .load();
    Array<typename AnyTensor::Element, Columns / 2> values;
    PLEAT_UNROLL
    for (int v = 0; v < values.size; ++v) values[v] = loaded[element_of<halves>(v)];
    return values;
  }

  template <class AnyTensor>
  PLEAT_DEVICE void write(const AnyTensor& tensor, const Array<float, Columns / 2>& values) const {
    Registers<float, Shape<2>> all{};
    PLEAT_UNROLL
    for (int v = 0; v < values.size; ++v) all.set(element_of<2>(v), values[v]);
    store_within(tensor, end, origin, lane, all);
  }

  template <class T>
  [[nodiscard]] PLEAT_DEVICE Vector<T, Columns / 2> read_like_output(const T* /*data*/) const {
    Vector<T, Columns / 2> values{};
    PLEAT_UNROLL
    for (int i = 0; i < Columns / 16; ++i) values.set_piece(i, piece(16 * i));
    return values;
  }

 private:
  // A window on the same places, in one or both halves of the rows, and which of its elements each value is.
  template <int Halves>
  using Shape = CopyShape<Extents<8 * Halves, Columns>, Extents<1, 2>, decltype(lanes_along<1, 4, 32>())>;

  template <int Halves>
  PLEAT_DEVICE static int element_of(int value) {
    const auto at = warp_sums_layout<Columns>().base_index({0, value});
    return at[0] / 8 % Halves * Shape<Halves>::pitch(0) + at[1] / 8 * 2 + at[1] % 2;
  }
};

}  // namespace pleat::detail
