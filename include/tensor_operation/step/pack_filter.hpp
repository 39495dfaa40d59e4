// Copies each part's filter matrix into plain rows, which the fast loaders can read whatever the filter's layout was.
#pragma once

#include "../copy/copy.hpp"
#include "../feed/shifted.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat {

// A correlation's filter as rows: (part, k, reduction). Only TMA takes rows that are not plain.
struct FilterRows {
  int64 length = 0;  // Of each run. The reduction pads it to whole steps.
  int64 pitch = 0;
  int64 part_pitch = 0;
  int64 runs = 1;
  int64 run_pitch = 0;
  int64 step = 1;  // Within a run. If it is not 1, the pitch is.
  bool plain = true;

  [[nodiscard]] constexpr bool exist() const { return length > 0; }

  static constexpr FilterRows packed(const Task& task, const Order& order) {
    const int64 length = detail::round_up(order.reduction(), task.widest_vector());
    return {length, length, length * task.filters};
  }

  // The filter's own, if it lies in this order. With a `depth`, TMA reads it: that pads each tap's channels to steps of
  // so many. wgmma may also be able to transpose what it reads.
  static constexpr FilterRows in_place(const Task& task, const Order& order, int depth, bool may_transpose) {
    const FilterStrides& filter = task.filter;
    const int64 taps = task.all_taps();
    const bool whole = order.blocks * order.block_size == task.channels;
    const bool lies_so = taps == 1 || (whole && order.blocks == 1) ? filter.orders.channels_inside
                                                                   : order.block_size == 1 && filter.orders.taps_inside;
    if (lies_so && task.phases() == 1) return {task.channels * taps, filter.k, filter.g};

    if (depth == 0 || !filter.orders.for_tma || (filter.c != 1 && !may_transpose)) return {};
    // With one tap, only the first phase reads the filter.
    const bool one_run_a_tap = taps == 1 ? task.phases() == 1 || task.groups == 1
                                         : task.phases() == 1 && order.blocks == 1 &&
                                               order.block_size == detail::round_up(task.channels, depth);
    if (!one_run_a_tap) return {};
    return {task.channels, filter.k, filter.g, taps, filter.orders.tap_step, filter.c, false};
  }

  // What it takes to have them, if they are `packed` or not.
  constexpr void add_to(Outlook& outlook, bool packed, const Task& task, const Budget& budget) const {
    if (!packed) {
      outlook.needs.second = 16;
    } else if (part_pitch > Task::most_bytes / task.bytes / task.parts()) {
      outlook.objection = "The packed filter would need 64-bit indices.";
    } else {
      outlook.packed_filter_bytes = part_pitch * task.parts() * task.bytes;
      if (budget.prepared_filter) return;
      outlook.cycles += budget.machine.cycles_to_copy(detail::real(outlook.packed_filter_bytes));
      if (outlook.packed_filter_bytes > budget.workspace_limit)
        outlook.objection = "The packed filter would exceed the workspace limit.";
    }
  }

  template <class T>
  [[nodiscard]] constexpr auto as_plain(const Task& task) const {
    const auto vectors = detail::number<int, detail::widest_vector<T>>;
    return detail::unbound<T>(strided(term<"part">(static_cast<int>(task.parts()), vectors(part_pitch * task.bundle)),
                                      term<"k">(static_cast<int>(task.filters), vectors(pitch)),
                                      term<"reduction">(vectors(length), 1_c)));
  }

  template <class T>
  [[nodiscard]] constexpr auto in_runs(const Task& task, int depth) const {
    const auto any = detail::number<int>;
    return detail::unbound<T>(strided(term<"part">(any(task.parts()), any(part_pitch * task.bundle)),
                                      term<"k">(any(task.filters), any(pitch)), term<"run">(any(runs), any(run_pitch)),
                                      term<"c">(any(length), any(step)))
                                  .template pad<"c">(0_c, any(detail::round_up(length, depth) - length))
                                  .template merge<"reduction", "run", "c">());
  }
};

namespace detail {

// The target has the dimensions (part, k, reduction). Where it is longer than a part's reduction, it gets zeros.
// Neighbouring threads read along Lanes, which should be the dimension with the shorter stride.
template <Along Lanes, class Problem, class Target>
class PackRows {
 public:
  static constexpr int threads = 256;
  static constexpr bool starts_early = true;

 private:
  // Each thread takes several rows, since finding a column costs several divisions. More would leave a small filter too
  // few blocks, and the product waits for the slowest.
  // A tile has the columns of several taps, which lie in the same sectors.
  static constexpr int rows = 8;
  static constexpr int columns = threads;
  using Patch = Choose<Lanes == Along::k, Extents<rows, 1>, Extents<1, 8>>;
  using Shape = CopyShape<Extents<rows, columns>, Patch,
                          decltype(lanes_along<static_cast<int>(Lanes), Lanes == Along::k ? threads : 8, threads>())>;

 public:
  Problem problem;
  Target target;

  PLEAT_HOST_DEVICE constexpr PackRows(const Problem& whole, const Target& plain)
      : problem(whole),
        target(plain),
        order_(tile_order(1, ceil_div(plain.view.lengths()[1], rows), whole.parts(),
                          ceil_div(plain.view.lengths()[2], columns))) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return order_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const auto at = order_.base_index({block_index()});
    const auto from = problem.filter_part(at[2]);
    const auto to = target.seen_as(target.view.template freeze<"part">(at[2]));
    const Array<int, 2> origin{at[1] * rows, at[3] * columns};
    release_next_kernel();
    await_previous_kernel();
    BlockCopy<Shape, Plain<decltype(from)>, Plain<decltype(to)>>(from, origin, to, origin).run();
  }

 private:
  decltype(tile_order(1, 1, 1, 1)) order_;
};

}  // namespace detail

struct Packing {
  Order order;
  FilterRows rows;
};

// The step. It reads the filter in the order of a feed.
template <Along Lanes, concepts::Feed Reader = Scalars>
struct PackFilter {
  using Config = NoConfig;
  using Schedule = Packing;

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    const auto problem =
        problem_of<AnyProblem::promise>(whole.task, whole.source, whole.described_filter(), whole.target, NoEpilogue{});
    const auto from = detail::Lowering<detail::Plain<decltype(problem)>, Reader>(problem, schedule.order).in_place();
    const auto to = schedule.rows.as_plain<typename AnyProblem::Element>(problem.task);
    return detail::PackRows<Lanes, detail::Plain<decltype(from)>, detail::Plain<decltype(to)>>(from, to);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    detail::point(kernel.problem.filter.data, pointers.filter);
    detail::point(kernel.target.data, pointers.result);
  }
};

namespace detail {

// Its threads read along the shorter stride.
template <class Steps>
constexpr void pack_filter(Steps& list, const Task& task, const Packing& packing) {
  if constexpr (!Steps::rewritten) {
    if (task.filter.k < task.filter.c)
      return list.template add<Duty::pack_filter, PackFilter<Along::row>>(task, packing);
  }
  list.template add<Duty::pack_filter, PackFilter<Along::k>>(task, packing);
}

}  // namespace detail
}  // namespace pleat
