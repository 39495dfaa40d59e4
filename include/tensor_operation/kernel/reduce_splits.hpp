// Adds the partial sums of a split reduction, always in the same order, and stores them through the epilogue.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/staged_store.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

template <class Sum, class Problem>
class ReduceSplits {
  // Small tiles, since a problem is split only when it has few.
  static constexpr int side = 32;

 public:
  static constexpr int threads = side * side / 4;

 private:
  using Index = GemmIndex<PartOf<Problem>>;
  using Shape = CopyShape<Extents<side, side>, Extents<1, 4>, decltype(lanes_along<1, side / 4, threads>())>;
  using Store = StagedStore<Sum, side, side, 1, threads>;

  struct Totals {
    Array<Sum, 4> sums{};

    template <class Put>
    PLEAT_DEVICE void deposit(int /*chunk*/, const Put& put) const {
      const auto first = Shape::template first<int>({0, 0}, thread_index(), Iota<2>{});
      PLEAT_UNROLL
      for (int i = 0; i < 4; ++i) put(first[0], first[1] + i, sums[i]);
    }

    PLEAT_DEVICE void sync() const { sync_block(); }
  };

 public:
  static constexpr int shared_bytes = Store::shared_bytes;

  Problem problem;
  PartialSums<Sum> partials;

  PLEAT_HOST_DEVICE constexpr ReduceSplits(const Problem& whole, int alignment, const PartialSums<Sum>& sums)
      : problem(whole), partials(sums), grid_(whole, 1), mode_(choose_store_mode(whole, alignment)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return grid_.size(); }

  PLEAT_DEVICE void operator()(char* shared) const {
    constexpr int in_flight = 8;
    const TileWork<Index> work = grid_[block_index()];
    const auto own = tensor(partials.data, partials.view.template freeze<"part">(work.part));
    const auto first =
        Shape::template first<int>({static_cast<int>(work.m), static_cast<int>(work.n)}, thread_index(), Iota<2>{});

    Totals totals;
    for (int split = 0; split < own.view.lengths()[0]; split += in_flight) {
      Window<ThreadShape<Extents<in_flight, 1, 4>>, Plain<decltype(own)>> window(own, {split, first[0], first[1]}, 0);
      const auto values = window.load();
      PLEAT_UNROLL
      for (int i = 0; i < in_flight * 4; ++i) totals.sums[i % 4] = add(totals.sums[i % 4], values[i]);
    }
    Store::template store<VectorStores::any>(problem.part(work.part), mode_, Array<Index, 2>{work.m, work.n},
                                             reinterpret_cast<Sum*>(shared), thread_index(), totals);
  }

 private:
  PLEAT_DEVICE static float add(float a, float b) { return a + b; }
  PLEAT_DEVICE static int32 add(int32 a, int32 b) { return multiply_add<int32>(a, b, 1); }

  TileGrid<side, side, 1, Index> grid_;
  StoreMode mode_;
};

}  // namespace pleat::detail
