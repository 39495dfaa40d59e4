// A batch that lies inside the pixels, as several shorter ones.
//
// In CHWN the next tap's pixels are a whole batch further on, which is too far for a shift. With only a few images
// inside each pixel, a tile holds a stretch of a line, and its taps can share it.
#pragma once

#include "../feed/shifted.hpp"
#include "../step/pack_filter.hpp"
#include "with.hpp"

namespace pleat {

struct SplitBatch {
  static constexpr bool changes_filter = false;
  static constexpr bool leaves_strides = true;

  static constexpr const char* name(Role /*role*/) { return "_subbatches"; }

  static constexpr Objection fit(const Task& task) {
    const bool inside = task.batch == 1 && task.inner > 1 && task.source.strided && task.target.strided;
    return task.role() == Role::correlation && inside && task.filter.strided && detail::longest_shift(task) > 0
               ? nullptr
               : "It takes only a batch that lies inside the pixels, under taps that could share a tile.";
  }

  static constexpr Task rewrite(Task task) {
    int64 inner = detail::greater<int64>(FarShifted<Runs>::most_rows / detail::longest_shift(task), 1);
    while (task.inner % inner != 0) --inner;
    task.batch = task.inner / inner;
    task.inner = inner;
    for (ActivationStrides* strides : Array<ActivationStrides*, 2>{&task.source, &task.target}) {
      strides->n = task.batch > 1 ? inner * strides->i : 0;
      if (inner == 1) strides->i = 0;
      strides->vectors.inner = strides->vectors.plane = static_cast<int>(detail::gcd(strides->vectors.inner, inner));
    }
    return task;
  }

  static constexpr Packing packing(const Task& task, Packing inner) {
    inner.order.inner = task.inner;
    return inner;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    const Task task = rewrite(problem.task);
    const auto split = [&]<class Extra>(const Extra& extra) {
      if constexpr (Extra::View::rank == 1) {
        return extra;
      } else {
        const auto any = detail::number<typename Extra::View::Index>;
        return extra.seen_as(extra.view.template freeze<"n">(0_c).template unmerge<"i">(dim<"n">(any(task.batch)),
                                                                                        dim<"i">(any(task.inner))));
      }
    };
    return problem_of<P>(task, problem.source, problem.filter, problem.target, problem.epilogue.seen_through(split));
  }
};

}  // namespace pleat
