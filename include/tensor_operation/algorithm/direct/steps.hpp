// The steps that move a filter into the direct kernels' order, and a weight gradient out of it.
#pragma once

#include "estimate.hpp"
#include "filter.hpp"

namespace pleat::detail {

// (g, k, c, row, strip), of a task in strips. A volume's rows are those of all its layers.
template <class T, int Rank>
constexpr auto direct_filter(const Task& task) {
  if constexpr (Rank == 3) {
    return unbound<T>(filter_view<int>(task, LastAxes<3>{}).merge<"row", "d", "h">().rename<"w", "strip">());
  } else {
    return unbound<T>(filter_view<int>(task, LastAxes<2>{}).rename<"h", "row">().rename<"w", "strip">());
  }
}

struct PackColumns {
  using Config = NoConfig;
  using Schedule = NoConfig;

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& problem, Schedule /*schedule*/) {
    using T = typename AnyProblem::Element;
    const auto from = columns_last(direct_filter<const T, AnyProblem::promise.rank>(in_strips(problem.task)));
    return copy_elements(from, unbound<T>(packed(dim<"element">(from.view.lengths()[0]))));
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    point(kernel.from.data, pointers.filter);
    point(kernel.to.data, pointers.result);
  }
};

struct SumShares {
  using Config = NoConfig;
  struct Schedule {
    int shares;
    bool vectors;
  };

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& problem, const Schedule& schedule) {
    const auto totals = columns_last(
        direct_filter<typename AnyProblem::Filter::Element, AnyProblem::promise.rank>(in_strips(problem.task)));
    return add_shares(share_matrix(nullptr, schedule.vectors, totals.view.lengths()[0], schedule.shares), totals);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    point(kernel.shares.data, pointers.partial_sums);
    point(kernel.totals.data, pointers.result);
  }
};

}  // namespace pleat::detail
