// Numbers a problem's tiles.
#pragma once

#include "../kernel/config.hpp"
#include "../view/gemm.hpp"

namespace pleat::detail {

// Tiles that share rows of A are neighbours, so they run together and find those rows in the cache.
PLEAT_HOST_DEVICE constexpr auto tile_order(int splits, int rows, int parts, int columns) {
  return packed(dim<"split">(splits), dim<"row">(rows), dim<"part">(parts), dim<"column">(columns))
      .merge<"tile", "split", "row", "part", "column">();
}

// Of at most `room` blocks, so many that each stays in one of `across` columns of tiles, or 0 if too many would idle.
PLEAT_HOST_DEVICE constexpr int64 blocks_in_their_columns(int64 tiles, int64 across, int64 room) {
  const int64 blocks = room / across * across;
  return blocks > 0 && ceil_div(tiles, blocks) <= ceil_div(tiles, room) * 33 / 32 ? blocks : 0;
}

template <class Index>
struct TileWork {
  int split;
  int part;
  Index m;
  Index n;
  Index first_step;
};

template <int M, int N, int K, class Index>
class TileGrid {
 public:
  // A reduction is cut into `splits` pieces of whole steps. The last ones may be empty. A tile takes `row_step` rows.
  template <class Problem>
  PLEAT_HOST_DEVICE constexpr TileGrid(const Problem& problem, int splits, int row_step = M) : row_step_(row_step) {
    const auto first = problem.part(0);
    const int64 rows = ceil_div(int64{first.m()}, row_step_);
    const int64 columns = ceil_div(int64{first.n()}, N);
    const int64 count = checked_product(checked_product(rows, columns), int64{problem.parts()} * splits);
    if (count >> 31 != 0) refuse("A problem must have fewer than 2^31 tiles", nullptr, count, int64{1} << 31);
    order_ = tile_order(splits, static_cast<int>(rows), problem.parts(), static_cast<int>(columns));
    steps_ = static_cast<Index>(ceil_div(ceil_div(int64{first.k()}, K), splits));
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int size() const { return order_.lengths()[0]; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int row_step() const { return row_step_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Index split_steps() const { return steps_; }

  [[nodiscard]] PLEAT_DEVICE TileWork<Index> operator[](int tile) const {
    const auto at = order_.base_index({tile});
    return {at[0], at[2], Index{at[1]} * row_step_, Index{at[3]} * N, at[0] * steps_};
  }

  // Zero or less if this split has nothing to add.
  [[nodiscard]] PLEAT_DEVICE Index steps(const TileWork<Index>& work, Index k) const {
    return lesser<Index>(steps_, divide<Index>(k + (K - 1), Constant<K>{}) - work.first_step);
  }

 private:
  decltype(tile_order(1, 1, 1, 1)) order_{};
  Index steps_ = 0;
  int row_step_;
};

// The rows of a matrix up to the end of a tile's.
template <bool Cuts, class Matrix, class Index>
[[nodiscard]] PLEAT_DEVICE auto cut_off(const Matrix& matrix, [[maybe_unused]] Index end) {
  if constexpr (Cuts) {
    return matrix.seen_as(matrix.view.template slice<"pixel">(0_c, lesser(matrix.view.lengths()[0], end)));
  } else {
    return matrix;
  }
}

template <class AnyGemm>
using GemmIndex =
    IndexFor<typename AnyGemm::A::View::Index, typename AnyGemm::B::View::Index, typename AnyGemm::C::View::Index>;

}  // namespace pleat::detail
