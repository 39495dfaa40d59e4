// Adds the partial sums of a split reduction, always in the same order, and stores them through the epilogue.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/staged_store.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

// Teams of threads take turns at the splits. Several suit a result of few tiles that was split many ways.
template <class Sum, class Problem, int Teams = 1>
class ReduceSplits {
  static constexpr int rows = 32 / Teams;
  static constexpr int columns = 32;
  static constexpr int in_flight = Teams > 1 ? 16 : 8;

 public:
  static constexpr int threads = Teams * rows * columns / 4;
  static constexpr bool starts_early = true;

 private:
  using Index = GemmIndex<PartOf<Problem>>;
  using Store = StagedStore<Sum, rows, columns, 1, threads>;
  using ThreadMap = decltype(packed(dim<"team">(Constant<Teams>{}), dim<"row">(Constant<rows>{}),
                                    dim<"column">(Constant<columns / 4>{}))
                                 .template merge<"thread", "team", "row", "column">());
  using Shape = CopyShape<Extents<in_flight * Teams, rows, columns>, Extents<1, 1, 4>, ThreadMap>;

  struct Totals {
    Array<int, 3> place;  // The team, and the first of the thread's sums.
    Vector<Sum, 4> sums{};

    template <class Put>
    PLEAT_DEVICE void deposit(int /*chunk*/, const Put& put) const {
      if (place[0] != 0) return;
      PLEAT_UNROLL
      for (int i = 0; i < 4; ++i) put(place[1], place[2] + i, sums[i]);
    }

    PLEAT_DEVICE void sync() const { sync_block(); }

    PLEAT_DEVICE void add(const Vector<Sum, 4>& more) {
      PLEAT_UNROLL
      for (int i = 0; i < 4; ++i) sums.set(i, sum_of(sums[i], more[i]));
    }
  };

 public:
  static constexpr int shared_bytes = greater(Store::shared_bytes, Teams > 1 ? threads * 16 : 0);

  Problem problem;
  PartialSums<Sum> partials;

  PLEAT_HOST_DEVICE constexpr ReduceSplits(const Problem& whole, int alignment, const PartialSums<Sum>& sums)
      : problem(whole), partials(sums), grid_(whole, 1), mode_(choose_store_mode(whole, alignment)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return grid_.size(); }

  PLEAT_DEVICE void operator()(char* shared) const {
    const TileWork<Index> work = grid_[block_index()];
    const auto own = tensor(partials.data, partials.view.template freeze<"part">(work.part));
    Window<Shape, Plain<decltype(own)>> window(own, {0, static_cast<int>(work.m), static_cast<int>(work.n)},
                                               thread_index());
    Totals totals{Shape::template first<int>({}, thread_index(), Iota<3>{})};
    release_next_kernel();
    await_previous_kernel();
    for (int split = 0; split < own.view.lengths()[0]; split += in_flight * Teams) {
      const auto values = window.load();
      window.template move<0>(in_flight * Teams);
      PLEAT_UNROLL
      for (int i = 0; i < in_flight; ++i) totals.add(values.vectors[i]);
    }
    auto* stage = reinterpret_cast<Sum*>(shared);
    if constexpr (Teams > 1) join_teams(totals, stage);
    Store::template store<(Teams > 1 ? VectorStores::none : VectorStores::any)>(
        problem.part(work.part), mode_, Array<Index, 2>{work.m, work.n}, stage, thread_index(), totals);
  }

 private:
  PLEAT_DEVICE static float sum_of(float a, float b) { return a + b; }
  PLEAT_DEVICE static int32 sum_of(int32 a, int32 b) { return multiply_add<int32>(a, b, 1); }

  PLEAT_DEVICE static void join_teams(Totals& totals, Sum* stage) {
    constexpr auto view =
        packed(dim<"team">(Constant<Teams>{}), dim<"row">(Constant<rows>{}), dim<"column">(Constant<columns>{}));
    shared_store(stage + view.offset(totals.place), totals.sums);
    sync_block();
    PLEAT_UNROLL
    for (int team = 1; team < Teams; ++team) {
      totals.add(shared_load<4>(stage + view.offset({team, totals.place[1], totals.place[2]})));
    }
  }

  TileGrid<rows, columns, 1, Index> grid_;
  StoreMode mode_;
};

}  // namespace pleat::detail
