// Adds the partial sums of a split reduction, always in the same order, and stores them through the epilogue.
#pragma once

#include "../epilogue/partial_sums.hpp"
#include "../epilogue/staged_store.hpp"
#include "../feed/threads.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat {
namespace detail {

// Teams of threads take turns at the splits. Several suit a result of few tiles that was split many ways.
template <class Sum, class Problem, int Teams = 1>
class ReduceSplits {
  static constexpr int rows = 32 / Teams;
  static constexpr int columns = 32;
  static constexpr int in_flight = Teams > 1 ? 16 : 8;
  static constexpr VectorStores stores = Teams > 1 ? VectorStores::none : VectorStores::any;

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

  // The problem's rows may be those of the sums with two digits swapped: it runs over (`size`, `taps`), and they over
  // (`taps`, `size`).
  PLEAT_HOST_DEVICE constexpr ReduceSplits(const Problem& whole, int alignment, const PartialSums<Sum>& sums, int taps,
                                           int size)
      : problem(whole),
        partials(sums),
        blocks_(divisor(sums.view.template length<"m">() / taps / size)),
        taps_(divisor(taps)),
        size_(divisor(size)),
        grid_(whole, 1),
        mode_(choose_store_mode<stores>(whole, alignment)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return grid_.size(); }

  PLEAT_DEVICE void operator()(char* shared) const {
    const TileWork<Index> work = grid_[block_index()];
    const auto own =
        tensor(partials.data, partials.view.template freeze<"part">(work.part)
                                  .template unmerge<"m">(dim<"block">(blocks_), dim<"tap">(taps_), dim<"c">(size_))
                                  .template merge<"m", "block", "c", "tap">());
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
    Store::template store<stores>(problem.part(work.part), mode_, Array<Index, 2>{work.m, work.n}, stage,
                                  thread_index(), totals);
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

  Divisor<int> blocks_;
  Divisor<int> taps_;
  Divisor<int> size_;
  TileGrid<rows, columns, 1, Index> grid_;
  StoreMode mode_;
};

// Of a lowered problem, with no pointer yet.
template <class Sum, class Lowered>
constexpr PartialSums<Sum> partial_sums_of(const Lowered& problem, int splits, int bundle = 1) {
  const auto part = problem.part(0);
  return {nullptr,
          partial_sums_view(splits, problem.parts(), static_cast<int>(part.m()), static_cast<int>(part.n()), bundle)};
}

// For a kernel that has a lowered problem and partial sums. What it does without stays null, which a compiler that sees
// every number then knows.
template <class Kernel>
PLEAT_HOST_DEVICE void bind_gemm(Kernel& kernel, const Pointers& pointers) {
  auto& problem = kernel.problem;
  const auto bind = [&](auto& source, auto& second, auto& result) {
    bind_source(source, pointers);
    point(second.data, pointers.filter);
    point(result.data, pointers.result);
  };
  if (kernel.partials.view.span() > 0) point(kernel.partials.data, pointers.partial_sums);
  if constexpr (requires { problem.gradient; }) bind(problem.source, problem.output_gradient, problem.gradient);
  if constexpr (requires { problem.target; }) bind(problem.source, problem.filter, problem.target);
  if constexpr (requires { problem.c; }) bind(problem.a, problem.b, problem.c);
  if constexpr (requires { problem.epilogue; }) bind_epilogue(problem.epilogue, pointers);
}

// Whether neighbouring sums lie far apart in a weight gradient. The step then takes them in the filter's own order.
constexpr bool scatters(const Task& task, const Order& order) {
  return task.form == Form::weight_gradient && task.filter.strided && task.filter.c > 1 && order.taps > 1 &&
         order.block_size > 1;
}

}  // namespace detail

struct Adding {
  Order order;  // Of the kernel that made the sums.
  int splits;
  int bundle;
};

// The step.
template <int Teams = 1>
struct AddSplits {
  using Config = NoConfig;
  using Schedule = Adding;

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    using Sum = Accumulator<typename AnyProblem::Element>;
    Order order = schedule.order;
    const bool swaps = detail::scatters(whole.task, order);
    const auto taps = static_cast<int>(swaps ? order.taps : 1);
    const auto size = static_cast<int>(swaps ? order.block_size : 1);
    order.blocks *= size;
    order.block_size /= size;
    const auto problem = detail::Lowering<AnyProblem, Scalars>(whole, order).in_place();
    return detail::ReduceSplits<Sum, detail::Plain<decltype(problem)>, Teams>(
        problem, whole.task.alignments.result, detail::partial_sums_of<Sum>(problem, schedule.splits, schedule.bundle),
        taps, size);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    detail::bind_gemm(kernel, pointers);
  }
};

// Only a weight gradient has so many splits for so few tiles that they are worth several teams.
template <class Steps>
constexpr void add_splits(Steps& list, const Task& task, const Adding& adding) {
  if constexpr (Steps::role == Role::weight_gradient) {
    if (adding.splits > 16) return list.template add<Duty::add_splits, AddSplits<4>>(task, adding);
  }
  list.template add<Duty::add_splits, AddSplits<1>>(task, adding);
}

}  // namespace pleat
