// The recipes of the kernels that run before and after a product.
#pragma once

#include <pleat/tensor_operation/kernel/pack_filter.hpp>
#include <pleat/tensor_operation/kernel/reduce_splits.hpp>

#include "problems.hpp"

namespace pleat::detail {

// It packs for kernels whose tap columns and recast are those of `For`.
template <class T, Along Lanes, Variant For = Variant{}>
struct PackFilterRecipe : GemmRecipe<Role::correlation> {
  static constexpr auto kernel(const Work& work) {
    const WorkViews<T,
                    Variant{.rank = For.rank, .any_filter = true, .tap_columns = For.tap_columns, .recast = For.recast}>
        views(work);
    const auto problem = views.template correlation<0>();
    const auto rows = views.template plain_rows<T>();
    return PackFilter<Lanes, Plain<decltype(problem)>, Plain<decltype(rows)>>(problem, rows);
  }

  template <class Kernel>
  static void bind(Kernel& kernel, const Work& /*work*/, const Pointers& pointers) {
    point(kernel.problem.filter.data, pointers.filter);
    point(kernel.target.data, pointers.result);
  }
};

// It adds for kernels whose recast is that of `For`.
template <class T, Role R, int Teams, Variant For = Variant{}>
struct ReduceSplitsRecipe : GemmRecipe<R> {
  static constexpr auto kernel(const Work& work) {
    using Sum = Accumulator<T>;
    const auto problem =
        problem_of<T, Variant{.role = R, .rank = For.rank, .any_filter = true, .recast = For.recast}>(work);
    return ReduceSplits<Sum, Plain<decltype(problem)>, Teams>(problem, work.alignment,
                                                              splitting_of<Sum>(problem, work.schedule).partials);
  }
};

}  // namespace pleat::detail
